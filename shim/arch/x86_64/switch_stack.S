// shunt_run_on_stack(argument, function, stack_top), for x86-64: calls function(argument) on another stack,
// or on this one if stack_top is null. swapcontext would add two system calls. An unwinder that passes calls
// shunt_on_unwind.
  .text
  .globl shunt_run_on_stack
  .hidden shunt_run_on_stack
  .type shunt_run_on_stack, @function
shunt_run_on_stack:
  .cfi_startproc
  .cfi_personality 0x1b, shunt_on_unwind
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  test %rdx, %rdx
  cmovnz %rdx, %rsp
  call *%rsi
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size shunt_run_on_stack, . - shunt_run_on_stack

  .section .note.GNU-stack, "", @progbits
