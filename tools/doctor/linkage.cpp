#include "tools/doctor/linkage.hpp"

#include <sys/auxv.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "backends/system/loader.hpp"
#include "backends/system/text.hpp"
#include "tools/command/failure.hpp"
#include "tools/doctor/apart.hpp"
#include "tools/launch/environment.hpp"

namespace shunt::tools {
namespace {

// The loader is this program's own, since the one that a file names could be anything.
Answer become_loader(const std::string& program, const std::string& first_folder) {
  // With LD_WARN it would relocate, and so run the files' IFUNC resolvers.
  for (const char* name : {"LD_PRELOAD", "LD_AUDIT", "LD_WARN", "LD_DEBUG", "LD_VERBOSE"}) unsetenv(name);
  const std::string search = inherited("LD_LIBRARY_PATH");
  export_variables({{"LD_TRACE_LOADED_OBJECTS", "1"}});
  if (!first_folder.empty())
    export_variables({{"LD_LIBRARY_PATH", first_folder + (search.empty() ? "" : ":") + search}});
  const char* loader = object_at(reinterpret_cast<void*>(getauxval(AT_BASE)))->l_name;
  // $ORIGIN is the folder of the file itself, not of a link to it.
  execl(loader, loader, std::filesystem::canonical(program).c_str(), nullptr);
  throw Failure("cannot run {}: {}", loader, std::strerror(errno));
}

bool is_of_glibc(std::string_view name) {
  return name.starts_with("libc.so.") || name.starts_with("linux-vdso.") ||
         name.find("ld-linux") != std::string_view::npos;
}

}  // namespace

// A line is "NAME => PATH (0xADDRESS)", "PATH (0xADDRESS)", "NAME => not found", or a complaint.
LoaderListing read_listing(std::string_view printed) {
  constexpr std::string_view arrow = " => ";
  LoaderListing listing;
  for (const std::string_view line : split_items(printed, '\n')) {
    const size_t arrow_at = line.find(arrow), address_at = line.rfind(" (0x");
    const std::string_view name = line.substr(0, arrow_at);
    if (address_at != std::string_view::npos) {
      const size_t path_at = arrow_at == std::string_view::npos ? 0 : arrow_at + arrow.size();
      if (!is_of_glibc(name)) listing.paths.emplace_back(line.substr(path_at, address_at - path_at));
    } else if (line.find("not found") != std::string_view::npos) {
      const std::string problem =
          line.ends_with("=> not found")
              ? fmt::format("{} is not found: install it, or add its folder to LD_LIBRARY_PATH", name)
              : std::string(line);
      if (std::ranges::count(listing.problems, problem) == 0) listing.problems.push_back(problem);
    }
  }
  return listing;
}

Linkage::Linkage(const ElfFile& program, const Names& routines, const std::string& first_folder) {
  files_.emplace_back(program, routines);
  // The loader would run an auditor's code.
  if (program.loader().empty() || program.asks_for_auditor()) return;
  const Errand listing = run_apart([&] { return become_loader(program.path(), first_folder); });
  if (!listing.succeeded) {
    problems_.push_back("the loader refuses it or one of its libraries: " + listing.failure());
    return;
  }
  auto [paths, problems] = read_listing(listing.printed);
  problems_ = std::move(problems);
  for (std::string& path : paths) {
    try {
      files_.emplace_back(ElfFile(std::move(path)), routines);
    } catch (const Failure& damage) {
      problems_.emplace_back(damage.what());
    }
  }
}

std::vector<Link> Linkage::links() const {
  std::vector<Link> links;
  for (const BlasSigns& caller : files_) {
    const auto is_callee = [&](const Link& link) { return link.callee == &caller; };
    if (std::ranges::any_of(links, is_callee)) continue;
    Names unbound = caller.imported;
    for (const BlasSigns& callee : files_) {
      Names bound;
      for (const std::string& name : callee.exported) bound.insert(unbound.extract(name));
      if (!bound.empty() && &callee != &program()) links.push_back({&caller, &callee, std::move(bound)});
    }
  }
  return links;
}

}  // namespace shunt::tools
