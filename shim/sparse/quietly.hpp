// For shim/dispatch and shim/engine, which include it by this name.
#pragma once

#include "backends/machine/quietly.hpp"
