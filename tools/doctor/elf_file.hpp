// A program or library as it lies on disk. Nothing of it is run.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct Elf;

namespace shunt::tools {

class ElfFile {
 public:
  // Throws a `Failure` that names the file, if it is unreadable, no ELF file, cut short or too large.
  explicit ElfFile(std::string path);

  const std::string& path() const { return path_; }

  // Such as "a 32-bit program" or "built for musl". Empty if Shunt's libraries could be loaded into it.
  std::string foreignness() const;

  const std::string& loader() const { return loader_; }  // empty for a static program or a library
  bool is_program() const;
  bool asks_for_auditor() const { return asks_for_auditor_; }

  // The names last as long as this object.
  struct Symbols {
    std::vector<std::string_view> imported, exported;
    std::vector<std::string_view> defined;  // functions, with the hidden ones unless it is stripped
    bool is_stripped = true;
  };
  Symbols symbols() const;

  // Among its constants.
  bool holds_text(std::string_view text) const;

 private:
  void read_segments();

  std::string path_;
  std::shared_ptr<Elf> elf_;
  std::string loader_;
  bool is_pie_ = false, asks_for_auditor_ = false;
};

}  // namespace shunt::tools
