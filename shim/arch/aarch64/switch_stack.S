// shunt_run_on_stack(argument, function, stack_top), for AArch64: calls function(argument) on another stack,
// or on this one if stack_top is null. An unwinder that passes calls shunt_on_unwind.
  .text
  .balign 4
  .globl shunt_run_on_stack
  .hidden shunt_run_on_stack
  .type shunt_run_on_stack, %function
shunt_run_on_stack:
  .cfi_startproc
  .cfi_personality 0x1b, shunt_on_unwind
  stp x29, x30, [sp, -16]!
  .cfi_def_cfa_offset 16
  .cfi_offset x29, -16
  .cfi_offset x30, -8
  mov x29, sp
  .cfi_def_cfa_register x29
  cbz x2, 1f
  mov sp, x2
1:
  blr x1
  mov sp, x29
  ldp x29, x30, [sp], 16
  .cfi_def_cfa sp, 0
  .cfi_restore x29
  .cfi_restore x30
  ret
  .cfi_endproc
  .size shunt_run_on_stack, . - shunt_run_on_stack

  .section .note.GNU-stack, "", %progbits
