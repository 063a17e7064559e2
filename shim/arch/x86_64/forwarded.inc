// The entry points of the routines that are only recorded and forwarded, for x86-64. One C++ function serves
// them all, whatever their number of arguments.

// FORWARDED name, bytes: a ForwardedRoutine (symbol.hpp) after its first member.
.macro FORWARDED name, bytes:vararg
  .section .rodata
.Lrecord_\name:
  .long .Lentry_\name - .
  .byte \bytes
  .text
.Lentry_\name:
  lea .Lrecord_\name(%rip), %r10
  jmp enter_forwarded
.endm

.macro END_OF_FORWARDED
  .cfi_endproc
  .section .rodata
  .globl shunt_forwarded_end
  .hidden shunt_forwarded_end
shunt_forwarded_end:
  .section .note.GNU-stack, "", @progbits
.endm

// Calls shunt_forward(record, register arguments, stack arguments). The call site lies just before the last.
  .text
  .type enter_forwarded, @function
enter_forwarded:
  .cfi_startproc
  sub $56, %rsp
  .cfi_def_cfa_offset 64
  mov %rdi, 0(%rsp)
  mov %rsi, 8(%rsp)
  mov %rdx, 16(%rsp)
  mov %rcx, 24(%rsp)
  mov %r8, 32(%rsp)
  mov %r9, 40(%rsp)
  mov %r10, %rdi
  mov %rsp, %rsi
  lea 64(%rsp), %rdx
  call shunt_forward
  add $56, %rsp
  .cfi_def_cfa_offset 8
  ret
  .cfi_endproc
  .size enter_forwarded, . - enter_forwarded

// shunt_call_with(function, register arguments, stack arguments, number of stack arguments)
  .globl shunt_call_with
  .hidden shunt_call_with
  .type shunt_call_with, @function
shunt_call_with:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  test $1, %cl
  jz 2f
  push %rax
  jmp 2f
1:
  push (%rdx, %rcx, 8)
2:
  dec %rcx
  jns 1b
  mov %rdi, %r11
  mov 0(%rsi), %rdi
  mov 16(%rsi), %rdx
  mov 24(%rsi), %rcx
  mov 32(%rsi), %r8
  mov 40(%rsi), %r9
  mov 8(%rsi), %rsi
  call *%r11
  leave
  .cfi_def_cfa %rsp, 8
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
