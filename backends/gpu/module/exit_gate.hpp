// Keeps calls out of CUDA once the process is exiting. NVIDIA's libraries shut down in exit handlers, while
// the program's own handlers and its other threads may still make calls.
#pragma once

namespace shunt::gpu {

// Call it once a library has started. The gate then closes, and waits for those inside, before that library's
// exit handlers run.
void close_gate_at_exit();

// Throws `Trouble` once the gate has closed.
void require_open_gate();

// Each of these brackets a stay in CUDA. The first throws as above, and then needs no second.
void enter_gate();
void leave_gate();

}  // namespace shunt::gpu
