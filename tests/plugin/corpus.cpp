#include "tests/plugin/corpus.hpp"

#include <algorithm>
#include <map>
#include <regex>
#include <sstream>
#include <stdexcept>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace shunt::test {
namespace {

std::string shape_of(const std::string& name) {
  static const std::map<std::string, std::string> shapes{
      {"gemm", "level3"}, {"syrk", "level3"}, {"syr2k", "level3"},  {"symm", "level3"},
      {"trmm", "level3"}, {"trsm", "level3"}, {"matmul", "level3"}, {"gemv", "level2"},
      {"symv", "level2"}, {"ger", "level2"},  {"trsv", "level2"},   {"dot", "level1"},
      {"axpy", "level1"}, {"scal", "level1"}, {"nrm2", "level1"},   {"csr_mv", "sparse"}};
  if (!shapes.contains(name)) throw std::runtime_error("no sizes are known for the operator '" + name + "'");
  return shapes.at(name);
}

CorpusCase case_of(const std::string& mark) {
  CorpusCase result;
  std::string key, word, like;
  for (std::istringstream words(mark); words >> word;) {
    if (word.ends_with(':')) {
      key = word;
    } else if (key == "expect:") {
      if (word != "nothing") result.expected.insert(word);
    } else if (key == "like:") {
      like = word;
    } else if (key == "missed:") {
      result.missed.insert(word);
    } else if (key == "idle:") {
      result.idle.insert(word);
    } else if (key == "allow:") {
      result.allowed.insert(word);
    } else if (key == "products:" && word == "none") {
      result.has_products = false;
    } else {
      throw std::runtime_error("cannot read the mark " + mark);
    }
  }
  if (like.empty() && !result.is_look_alike()) like = *result.expected.begin();
  result.shape = shape_of(like);
  // A BLAS may multiply by the zeros outside a triangle.
  result.takes_nan = !like.starts_with("tr");
  return result;
}

std::string entry_name(const std::string& text) {
  static const std::regex entry(R"((\w+)\((DOUBLES|FLOATS|m, n, k, alpha))", std::regex::icase);
  std::smatch match;
  if (!std::regex_search(text, match, entry)) throw std::runtime_error("no entry in\n" + text);
  std::string name = match[1];
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return name;
}

}  // namespace

std::vector<std::string> corpus_files() {
  return {"level3.c",      "level2.c",   "level1.c", "idioms.c",  "hazards.c",
          "look_alikes.c", "classes.cc", "legacy.f", "modern.f90"};
}

std::string corpus_path(const std::string& file) { return source("tests/plugin/corpus/" + file); }

std::vector<CorpusCase> read_corpus(const std::string& file) {
  std::vector<CorpusCase> cases;
  int number = 0;
  for (const std::string& line : lines_of(read_file(corpus_path(file)))) {
    number++;
    if (const size_t mark = line.find("expect:"); mark != std::string::npos) {
      cases.push_back(case_of(line.substr(mark)));
      cases.back().first_line = number;
    }
    if (cases.empty()) continue;
    cases.back().last_line = number;
    cases.back().text += line + '\n';
  }
  for (CorpusCase& each : cases) each.name = entry_name(each.text);
  return cases;
}

}  // namespace shunt::test
