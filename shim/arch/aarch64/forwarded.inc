// The entry points of the routines that are only recorded and forwarded, for AArch64. One C++ function serves
// them all, whatever their number of arguments. It returns an AnyValue in x0 and x1, while a routine returns
// a real in d0, so the two functions here move that value across.

// FORWARDED name, bytes: a ForwardedRoutine (symbol.hpp) after its first member.
.macro FORWARDED name, bytes:vararg
  .section .rodata
.Lrecord_\name:
  .long .Lentry_\name - .
  .byte \bytes
  .text
.Lentry_\name:
  adrp x9, .Lrecord_\name
  add x9, x9, :lo12:.Lrecord_\name
  b enter_forwarded
.endm

.macro END_OF_FORWARDED
  .cfi_endproc
  .section .rodata
  .globl shunt_forwarded_end
  .hidden shunt_forwarded_end
shunt_forwarded_end:
  .section .note.GNU-stack, "", %progbits
.endm

// Leaves the return address just before the stack arguments, where x86-64 has it.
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

// Calls shunt_forward(record, register arguments, stack arguments). The call site lies just before the last.
  .text
  .balign 4
  .type enter_forwarded, %function
enter_forwarded:
  .cfi_startproc
  OPEN_FRAME
  stp x0, x1, [sp, -64]!
  stp x2, x3, [sp, 16]
  stp x4, x5, [sp, 32]
  stp x6, x7, [sp, 48]
  mov x0, x9
  mov x1, sp
  add x2, x29, 16
  bl shunt_forward
  fmov d0, x1
  CLOSE_FRAME
  ret
  .cfi_endproc
  .size enter_forwarded, . - enter_forwarded

// shunt_call_with(function, register arguments, stack arguments, number of stack arguments)
  .globl shunt_call_with
  .hidden shunt_call_with
  .type shunt_call_with, %function
shunt_call_with:
  .cfi_startproc
  OPEN_FRAME
  sub x9, x29, x3, lsl 3
  and sp, x9, -16
  b 2f
1:
  ldr x9, [x2, x3, lsl 3]
  str x9, [sp, x3, lsl 3]
2:
  subs x3, x3, 1
  b.pl 1b
  mov x16, x0
  ldp x6, x7, [x1, 48]
  ldp x4, x5, [x1, 32]
  ldp x2, x3, [x1, 16]
  ldp x0, x1, [x1]
  blr x16
  fmov x1, d0
  CLOSE_FRAME
  ret
  .cfi_endproc
  .size shunt_call_with, . - shunt_call_with

  .section .rodata
  .balign 8
  .globl shunt_forwarded_begin
  .hidden shunt_forwarded_begin
shunt_forwarded_begin:
  .text
  .cfi_startproc
