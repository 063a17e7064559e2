// The source lines of call sites, as code from the compiler plugin names them. Only for a report.
#pragma once

#include "backends/loop/abi.hpp"

namespace shunt {

struct SourceSite;

// From now on `address` stands for that line. It copies the strings. `name` is the operator's, or null.
const SourceSite* name_site(const void* address, const loop::Source& source, const char* name) noexcept;

// Null for an address that has no name.
const SourceSite* site_at(const void* address) noexcept;

// The program is about to make a call from that line, and goes on at `return_address`.
void note_probe(const loop::Source* source, const void* return_address) noexcept;

// For a call that is new at `address`: names it, if it is the one that the thread's last probe announced.
void claim_probe(const void* address) noexcept;

}  // namespace shunt
