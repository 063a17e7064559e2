// The doctor's checks of the installation and the machine. Each adds its lines to the sheet.
#pragma once

#include "policy/choose/roster.hpp"
#include "tools/doctor/hosts.hpp"
#include "tools/doctor/sheet.hpp"

namespace shunt::tools {

// installation.cpp
bool check_files(Sheet& sheet);  // false if one of Shunt's libraries is missing or damaged
void check_hosts(Sheet& sheet, const DropInHosts& drop_in);
void check_extras(Sheet& sheet);

// machine.cpp
void check_processor(Sheet& sheet);
void check_threads(Sheet& sheet, const Settings& settings, const HostFacts& host);

// backends.cpp
void check_backends(Sheet& sheet, const Settings& settings, Roster& roster);

// stored.cpp
void check_report(Sheet& sheet, const Settings& settings);
void check_cache(Sheet& sheet, const Settings& settings, const Roster& roster);

}  // namespace shunt::tools
