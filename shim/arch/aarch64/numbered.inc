// The entry points that differ only by a number, for AArch64. One C++ function serves them all, whatever
// their arguments.

// NUMBERED_ENTRIES count: all of one size.
.macro NUMBERED_ENTRIES count
  .text
  .balign 4
  .globl shunt_entries_begin, shunt_entries_end
  .hidden shunt_entries_begin, shunt_entries_end
shunt_entries_begin:
  .cfi_startproc
  .set .Lnumber, 0
  .rept \count
  movz w9, .Lnumber
  b enter_numbered
  .set .Lnumber, .Lnumber + 1
  .endr
  .cfi_endproc
shunt_entries_end:
.endm

.macro OPEN_FRAME
  stp x29, x30, [sp, -16]!
  .cfi_def_cfa_offset 16
  .cfi_offset x29, -16
  .cfi_offset x30, -8
  mov x29, sp
  .cfi_def_cfa_register x29
.endm

.macro CLOSE_FRAME
  mov sp, x29
  ldp x29, x30, [sp], 16
  .cfi_def_cfa sp, 0
  .cfi_restore x29
  .cfi_restore x30
.endm

.macro LOAD_ARGUMENTS base
  ldp d0, d1, [\base, 24]
  ldp x0, x1, [\base, 40]
  ldp x2, x3, [\base, 56]
  ldp x4, x5, [\base, 72]
  ldp x6, x7, [\base, 88]
.endm

// Makes a Passed (registers.hpp) and calls shunt_enter(passed, number). That gives a function which is to get
// the call as it came, or null if the call is complete.
  .text
  .balign 4
  .type enter_numbered, %function
enter_numbered:
  .cfi_startproc
  OPEN_FRAME
  sub sp, sp, 112
  stp d0, d1, [sp, 24]
  stp x0, x1, [sp, 40]
  stp x2, x3, [sp, 56]
  stp x4, x5, [sp, 72]
  stp x6, x7, [sp, 88]
  mov x0, sp
  mov w1, w9
  bl shunt_enter
  cbz x0, 1f
  mov x16, x0
  LOAD_ARGUMENTS sp
  .cfi_remember_state
  CLOSE_FRAME
  br x16
1:
  .cfi_restore_state
  ldr x0, [sp]
  ldp d0, d1, [sp, 8]
  CLOSE_FRAME
  ret
  .cfi_endproc
  .size enter_numbered, . - enter_numbered

// shunt_call_with(function, passed, number of stack arguments)
  .globl shunt_call_with
  .hidden shunt_call_with
  .type shunt_call_with, %function
shunt_call_with:
  .cfi_startproc
  OPEN_FRAME
  str x1, [sp, -16]!
  sub x9, sp, x2, lsl 3
  and sp, x9, -16
  add x10, x1, 128
  b 2f
1:
  ldr x9, [x10, x2, lsl 3]
  str x9, [sp, x2, lsl 3]
2:
  subs x2, x2, 1
  b.pl 1b
  mov x16, x0
  mov x9, x1
  LOAD_ARGUMENTS x9
  blr x16
  ldur x9, [x29, -16]
  str x0, [x9]
  stp d0, d1, [x9, 8]
  CLOSE_FRAME
  ret
  .cfi_endproc
  .size shunt_call_with, . - shunt_call_with

  .section .note.GNU-stack, "", %progbits
