// The variables through which the commands talk to the plugin inside a compiler. flang has no flag for that.
#pragma once

namespace shunt::plugin::channel {

// A file that gets a line of JSON for each finding.
inline constexpr const char* findings = "SHUNT_PLUGIN_FINDINGS";
// Set by -fno-shunt.
inline constexpr const char* opted_out = "SHUNT_PLUGIN_OPTED_OUT";
// The OLD=NEW of each -ffile-prefix-map and -fdebug-prefix-map, one a line.
inline constexpr const char* prefix_maps = "SHUNT_PLUGIN_PREFIX_MAPS";

}  // namespace shunt::plugin::channel
