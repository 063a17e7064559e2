#include "policy/store/cache.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>
#include <ranges>

#include "backends/machine/processor.hpp"
#include "backends/system/folder_variable.hpp"
#include "backends/system/hash.hpp"
#include "policy/settings/paths.hpp"
#include "policy/store/output.hpp"

namespace shunt {
namespace {

constexpr size_t most_learned_files = 32;
constexpr time_t abandoned_after_s = 600;

std::vector<std::string> folders_of(const Settings& settings) {
  if (!settings.cache) {
    if (const std::string base = folder_in("XDG_CACHE_HOME"); !base.empty()) return {base + "/shunt"};
    const std::string home = folder_in("HOME");
    return home.empty() ? std::vector<std::string>{} : std::vector{home + "/.cache/shunt"};
  }
  std::vector<std::string> folders = *settings.cache;
  for (std::string& folder : folders) folder = absolute_path(folder);
  return folders;
}

std::string key_of(uint32_t builds) {
  const Processor& processor = this_processor();
  std::string rest = std::to_string(builds);
  for (const int64_t bytes : processor.cache_bytes) rest += " " + std::to_string(bytes);
  std::array<char, 9> digits{};
  std::snprintf(digits.data(), digits.size(), "%08x", stable_hash(rest));
  return label_of(processor) + "-" + digits.data();
}

Condition read_learned(const std::string& path, Learned& learned) {
  std::string content;
  const Condition condition = read_stored(path, content);
  return condition == Condition::whole ? learned.unpack(content) : condition;
}

}  // namespace

Cache::Cache(const Settings& settings, uint32_t builds)
    : folders_(folders_of(settings)), key_(key_of(builds)) {}

void Cache::read(const char* kind,
                 const std::function<Condition(const std::string&, std::string_view)>& unpack) const {
  for (const std::string& folder : std::views::reverse(folders_)) {
    const std::string path = folder + "/" + key_ + kind;
    std::string content;
    Condition condition = read_stored(path, content);
    if (condition == Condition::whole) condition = unpack(path, content);
    if (condition == Condition::absent) continue;
    // Until `auto` next has news, which may be never, its damaged file would be complained of in each run.
    const bool matters = condition == Condition::damaged && kind == std::string_view(tuned);
    log(matters ? LogLevel::warn : LogLevel::info, "%s %s", path.c_str(),
        condition == Condition::whole     ? "is read"
        : condition == Condition::damaged ? "is damaged, and is not used"
        : condition == Condition::newer   ? "is from a newer release, and is left alone"
                                          : "cannot be read");
  }
}

Cache::Lock::Lock(const Cache& cache, const char* kind)
    : place_(cache.path_of(kind), Destination::Folders::are_made) {
  if (!place_) return;
  file_ = place_.open("lock", O_RDWR | O_CREAT);
  // In a group's folder, it may be another user's.
  if (!file_ && errno == EACCES && faccessat(place_.folder(), ".", W_OK, 0) == 0)
    file_ = place_.open("lock", O_RDONLY);
  // Where the file system has no locks, writers may lose each other's news, but never damage a file.
  if (file_ && !place_.lock(file_)) file_.reset();
}

Cache::Lock::~Lock() {
  // A child that another thread has forked meanwhile would keep it.
  if (file_) flock(fileno(file_.get()), LOCK_UN);
}

void Cache::remember(const Learned& news) const {
  if (is_off()) return;
  const std::string path = path_of(learned);
  if (const Lock lock(*this, learned); lock) {
    Learned stored;
    const Condition condition = read_learned(path, stored);
    if (condition == Condition::newer || condition == Condition::unreadable) return;
    stored.merge(news);
    if (replace_file(lock.place(), writer_of(stored.pack()))) return prune(lock.place());
  }
  log(LogLevel::info, "cannot write %s: %s", path.c_str(), why_not_written(errno));
}

// Each upgrade of a library leaves a file behind, and so may a writer that is killed.
void Cache::prune(const Destination& place) const {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(folders_.front().c_str()), closedir);
  std::vector<std::pair<time_t, std::string>> files;
  const auto remove = [&](const std::string& name) { unlinkat(place.folder(), name.c_str(), 0); };
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
    const std::string name = entry->d_name;
    struct stat status {};
    if (name.find(learned) == std::string::npos ||
        fstatat(place.folder(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0)
      continue;
    if (name.ends_with(".part") && status.st_mtime < time(nullptr) - abandoned_after_s) remove(name);
    if (name.ends_with(learned) && name != place.name()) files.emplace_back(status.st_mtime, name);
  }
  std::ranges::sort(files, std::greater());
  for (size_t i = most_learned_files - 1; i < files.size(); ++i) {
    // Only what this release can tell to be its own.
    const std::string& name = files[i].second;
    if (Learned old; read_learned(folders_.front() + "/" + name, old) == Condition::whole) remove(name);
  }
}

}  // namespace shunt
