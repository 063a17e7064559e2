#include "tools/bench/shape_list.hpp"

#include "tools/bench/shape.hpp"
#include "tools/command/failure.hpp"
#include "tools/command/input.hpp"

namespace shunt::tools {
namespace {

constexpr size_t most_mebibytes = 1;
constexpr size_t most_shapes = 10'000;

}  // namespace

std::vector<Call> read_shape_list(const std::string& path) {
  std::vector<Call> shapes;
  read_lines(path, most_mebibytes, [&](std::string_view line) {
    if (shapes.size() == most_shapes) throw Failure("more than the limit of {} shapes", most_shapes);
    shapes.push_back(parse_shape(line));
  });
  if (shapes.empty()) throw Failure("{}: the file holds no shapes", path);
  return shapes;
}

}  // namespace shunt::tools
