#include "tools/doctor/prospects.hpp"

#include <unistd.h>

#include <map>

#include "tools/doctor/linkage.hpp"
#include "tools/launch/layout.hpp"

namespace shunt::tools {
namespace {

using Chance = Prospects::Chance;

constexpr const char* relink_advice =
    "link it again with -llapack -lblas as shared libraries, without -static";
// A program of many libraries may have dozens.
constexpr size_t most_shown_links = 4;

std::string file_name_of(const BlasSigns& signs) {
  return std::filesystem::path(signs.file.path()).filename();
}

bool is_sparse(const Link& link) {
  return std::ranges::all_of(link.routines, [](const std::string& name) {
    return name.starts_with("cs_") || name.starts_with("cholmod_") || name.starts_with("mkl_");
  });
}

class Examiner {
 public:
  explicit Examiner(const Program& program) : program_(program) {}

  Prospects examine() && {
    for (const std::string& script : program_.scripts) note("Program", script + ", a script that is run by");
    note("Program", executable().path());
    if (!is_out_of_reach()) examine_libraries();
    if (const auto name = std::filesystem::path(named()).filename(); name == "R" || name == "Rscript")
      note("Drop-in", "Debian's R takes it from R_LD_LIBRARY_PATH, not from LD_LIBRARY_PATH");
    return std::move(prospects_);
  }

 private:
  const ElfFile& executable() const { return program_.executable; }

  const std::string& named() const {
    return program_.scripts.empty() ? executable().path() : program_.scripts.front();
  }
  std::string trial() const { return "shunt run -- " + shell_word(named()); }

  void note(const char* label, std::string text) { prospects_.findings.push_back({label, std::move(text)}); }

  void conclude(Chance chance, std::string reason, std::string advice) {
    prospects_.chance = chance;
    prospects_.reason = std::move(reason);
    prospects_.advice = std::move(advice);
  }

  void conclude_maybe(const std::string& reason) {
    conclude(Chance::maybe, reason, fmt::format("try `{}`, which says so if it intercepts nothing", trial()));
  }

  // Whatever its libraries are.
  bool is_out_of_reach() {
    const Privilege privilege = privilege_of(executable().path());
    const std::string& loader = executable().loader();
    if (const std::string kind = executable().foreignness(); !kind.empty()) {
      conclude(Chance::no, fmt::format("it is {}, and cannot load Shunt's libraries", kind),
               "use a 64-bit build for this processor and glibc");
    } else if (!loader.empty() && access(loader.c_str(), F_OK) != 0) {
      conclude(Chance::no, fmt::format("it cannot start, since its loader {} is missing", loader),
               "use a build for this system");
    } else if (!loader.empty() && privilege.in_effect) {
      conclude(Chance::no,
               fmt::format("it {}, so the loader ignores LD_PRELOAD and LD_LIBRARY_PATH", privilege.kind),
               "run a plain copy of it, link it with -lshunt, or make the drop-in the system's libblas.so.3");
    } else if (!privilege.kind.empty()) {
      note("Rights", fmt::format("it {}: where that gives a user more rights, the loader ignores a preload",
                                 privilege.kind));
    }
    return !prospects_.reason.empty();
  }

  void examine_libraries() {
    const Linkage linkage(executable(), routines_);
    const std::vector<Link> links = linkage.links();
    const std::string own_blas = linkage.program().own_blas(links.empty());
    if (!own_blas.empty()) note("Built in", own_blas);
    note_links(linkage, links);
    for (const std::string& problem : linkage.problems()) note("Libraries", problem);

    const bool has_loops = std::ranges::any_of(linkage.files(), &BlasSigns::has_loops);
    if (has_loops) note("Loops", "it was built with Shunt's compiler plugin");
    if (!linkage.problems().empty()) {
      conclude(Chance::no, "it cannot start as it is", "mend its libraries, and ask again");
    } else if (executable().loader().empty()) {
      conclude(Chance::no, "it is wholly static, and loads no library",
               fmt::format("{}. Programs that it starts are still reached.", relink_advice));
    } else if (!own_blas.empty() && linkage.program().imported.empty()) {
      conclude(links.empty() ? Chance::no : Chance::partly,
               links.empty() ? "its BLAS is linked statically"
                             : "its own BLAS is linked statically, and only its libraries' calls can be",
               relink_advice);
    } else if (!links.empty() || has_loops) {
      conclude(Chance::yes, own_blas.empty() ? "" : "but for the routines that are built in", trial());
      if (!links.empty()) note("Drop-in", drop_in_prospects(links));
    } else {
      conclude_without_links(linkage);
    }
  }

  void note_links(const Linkage& linkage, const std::vector<Link>& links) {
    for (size_t i = 0; i < std::min(links.size(), most_shown_links); ++i) {
      const bool is_direct = links[i].caller == &linkage.program();
      note("Calls", fmt::format("{} of {}, {}", some_of(links[i].routines), file_name_of(*links[i].callee),
                                is_direct ? "directly" : "through " + file_name_of(*links[i].caller)));
    }
    if (links.size() > most_shown_links)
      note("Calls", fmt::format("and {} more such", links.size() - most_shown_links));
    std::set<const BlasSigns*> seen;
    for (const Link& link : links) {
      if (!is_sparse(link) && seen.insert(link.callee).second) note_host(linkage, link);
    }
  }

  void note_host(const Linkage& linkage, const Link& link) {
    std::vector<std::string> group{link.callee->file.path()};
    // MKL's layers do not name each other.
    for (const BlasSigns& other : linkage.files()) {
      if (file_name_of(*link.callee).starts_with("libmkl_") && file_name_of(other).starts_with("libmkl_"))
        group.push_back(other.file.path());
    }
    const HostFacts host = probe_host(group, *link.routines.begin());
    if (!host.problem.empty())
      return note("Host", fmt::format("{}, which cannot be asked alone: {}", group[0], host.problem));
    note("Host", host.description());
    is_wide_ |= host.integer_bits == 64;
    if (!prospects_.host && !host.is_shunt) prospects_.host = host;
  }

  std::string drop_in_prospects(const std::vector<Link>& links) const {
    const auto misses_shunt = [](const Link& link) { return !is_sparse(link) && !link.callee->is_shunt; };
    if (is_wide_) return "no, since it has 32-bit integers: use the preload, which serves both widths";
    if (std::ranges::all_of(links, is_sparse)) return "no: sparse calls need the preload";
    if (std::ranges::none_of(links, misses_shunt)) return "not needed: its calls reach Shunt as it is";
    const std::string folder = installed_file("lib/shunt");
    if (folder.find_first_of(":;") != std::string::npos) return "LD_LIBRARY_PATH cannot hold " + folder;
    const Linkage linkage(executable(), routines_, folder);
    const std::vector<Link> changed = linkage.links();
    const auto missed = std::ranges::find_if(changed, misses_shunt);
    if (missed == changed.end()) return "yes, with LD_LIBRARY_PATH=" + shell_word(folder);
    const std::string name = file_name_of(*missed->callee);
    if (name == "libblas.so.3" || name == "liblapack.so.3")
      return fmt::format("no, since an RPATH or a full path leads to {} first: use the preload",
                         missed->callee->file.path());
    return fmt::format("no, since it calls {} and not libblas.so.3: use the preload", name);
  }

  void conclude_without_links(const Linkage& linkage) {
    const auto& files = linkage.files();
    if (!program_.scripts.empty())
      return conclude_maybe("an interpreter loads its BLAS later, or starts the program that has one");
    if (executable().asks_for_auditor())
      return conclude_maybe("its libraries cannot be listed without running its auditor (DT_AUDIT)");
    for (const BlasSigns& signs : files) {
      if (!signs.exported.empty() && linkage.program().renamed.empty()) {
        return conclude_maybe(
            fmt::format("it links {}, but calls none of its routines by name", file_name_of(signs)));
      }
    }
    for (const BlasSigns& signs : files) {
      if (const std::string hidden = signs.own_blas(false); !hidden.empty()) {
        note("Built in", fmt::format("{}, in {}", hidden, signs.file.path()));
        return conclude(Chance::no, "its BLAS is linked statically into " + file_name_of(signs),
                        "link that library again with -llapack -lblas as shared libraries");
      }
      if (!signs.renamed.empty()) {
        return conclude(Chance::no,
                        fmt::format("{} calls {}, under a name that Shunt does not export",
                                    file_name_of(signs), some_of(signs.renamed)),
                        "build it for the usual names, such as dgemm_ and cblas_dgemm");
      }
    }
    conclude_without_blas(linkage);
  }

  void conclude_without_blas(const Linkage& linkage) {
    note("Calls",
         linkage.program().is_stripped
             ? "no BLAS is seen. It is stripped, so a static one that has no messages would not show."
             : "no BLAS is seen");
    if (std::ranges::any_of(linkage.files(), &BlasSigns::opens_libraries)) {
      conclude_maybe("it can load a module that links a BLAS, as Python and R do");
    } else if (std::ranges::any_of(linkage.files(), &BlasSigns::starts_programs)) {
      conclude_maybe("it can start other programs, which may link a BLAS");
    } else {
      conclude(Chance::no, "it has no BLAS, loads no module and starts no program",
               "if it has loops of linear algebra, and you have its source, try `shunt scan`");
    }
  }

  const Program& program_;
  const Names routines_ = intercepted_routines();
  Prospects prospects_;
  bool is_wide_ = false;
};

}  // namespace

Prospects prospects_of(const Program& program) { return Examiner(program).examine(); }

}  // namespace shunt::tools
