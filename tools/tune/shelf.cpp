#include "tools/tune/shelf.hpp"

#include <unistd.h>

#include <filesystem>

#include "backends/system/text.hpp"
#include "policy/store/output.hpp"
#include "tools/command/failure.hpp"

namespace shunt::tools {
namespace {

constexpr const char* measured = ".measured";
// Those of about four tunings of a minute.
constexpr size_t most_measurements = 8000;

}  // namespace

Shelf::Shelf(const Adviser& adviser) : adviser_(adviser) {
  const Cache& cache = adviser.cache();
  if (cache.is_off())
    throw Failure("there is nowhere to keep a model: name a folder with --cache or SHUNT_CACHE");
  const std::string folder = std::filesystem::path(cache.path_of(measured)).parent_path();
  if (const Cache::Lock lock(cache, measured); !lock || access(folder.c_str(), W_OK) != 0)
    throw Failure("cannot write in {}: {}", folder, why_not_written(errno));
  for (const char* kind : {measured, Cache::tuned}) read(kind);
}

std::string Shelf::read(const char* kind) const {
  const std::string path = adviser_.cache().path_of(kind);
  std::string content;
  if (read_stored(path, content) == Condition::unreadable)
    throw Failure("{} is not a file that can be read", path);
  if (Unpacker(content).condition() == Condition::newer)
    throw Failure("{} is from a newer release of Shunt: use that, or another folder", path);
  return content;
}

template <class Make>
void Shelf::write(const char* kind, Make make) const {
  const std::string path = adviser_.cache().path_of(kind);
  const Cache::Lock lock(adviser_.cache(), kind);
  if (!lock || !replace_file(lock.place(), writer_of(make())))
    throw Failure("cannot write {}: {}", path, why_not_written(errno));
}

std::vector<Measurement> Shelf::measurements() const {
  std::vector<char> text;
  const std::string content = read(measured);
  if (Unpacker(content).take(text).condition() != Condition::whole) return {};
  MeasurementReader reader;
  try {
    for (const std::string_view line : split_items({text.data(), text.size()}, '\n')) reader.read(line);
  } catch (const Failure& failure) {
    throw Failure("{}: {}", adviser_.cache().path_of(measured), failure.what());
  }
  return reader.measurements;
}

void Shelf::add(std::span<const Measurement> fresh) const {
  write(measured, [&] {
    std::vector<Measurement> all = measurements();
    all.insert(all.end(), fresh.begin(), fresh.end());
    for (size_t count = std::min(all.size(), most_measurements);; count -= count / 4) {
      const std::string text = format_measurements(std::span(all).last(count));
      std::string file = Packer().add(std::vector(text.begin(), text.end())).file();
      if (file.size() <= most_stored_bytes) return file;
    }
  });
}

std::string Shelf::change_model(const std::function<void(Model&)>& change) const {
  write(Cache::tuned, [&] {
    Model model = adviser_.model();
    model.unpack(read(Cache::tuned));
    change(model);
    return model.pack();
  });
  return adviser_.cache().path_of(Cache::tuned);
}

}  // namespace shunt::tools
