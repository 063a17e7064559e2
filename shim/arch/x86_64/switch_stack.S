// shunt_run_on_stack(first, second, third, function, stack_top), for x86-64: calls function(first, second,
// third) on another stack. swapcontext would add two system calls.
  .text
  .globl shunt_run_on_stack
  .hidden shunt_run_on_stack
  .type shunt_run_on_stack, @function
shunt_run_on_stack:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  mov %r8, %rsp
  call *%rcx
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size shunt_run_on_stack, . - shunt_run_on_stack

  .section .note.GNU-stack, "", @progbits
