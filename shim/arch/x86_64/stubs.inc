// The exported names of a front, for x86-64. Each jumps through a word that is filled at its first call, so
// loading a front relocates nothing. No stub touches the stack or an argument.

.macro STUB name
  .bss
  .balign 8
.Ltarget_\name:
  .zero 8
  .section .rodata
.Lname_\name:
  .asciz "\name"
  .text
  .balign 16
  .globl \name
  .type \name, @function
\name:
  .cfi_startproc
  mov .Ltarget_\name(%rip), %r11
  test %r11, %r11
  jz 1f
  jmp *%r11
1:
  lea .Ltarget_\name(%rip), %r11
  lea .Lname_\name(%rip), %r10
  jmp bind_and_jump
  .cfi_endproc
  .size \name, . - \name
.endm

// Calls shunt_bind(target word, name, call site) with the arguments put aside, and jumps to its answer.
  .text
  .type bind_and_jump, @function
bind_and_jump:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
  push %\register
  .endr
  sub $128, %rsp
  and $-16, %rsp
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
  movaps %xmm\i, 16 * \i(%rsp)
  .endr
  mov %r11, %rdi
  mov %r10, %rsi
  mov 8(%rbp), %rdx
  call shunt_bind
  mov %rax, %r11
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
  movaps 16 * \i(%rsp), %xmm\i
  .endr
  lea -56(%rbp), %rsp
  .irp register, rax, r9, r8, rcx, rdx, rsi, rdi, rbp
  pop %\register
  .endr
  .cfi_def_cfa %rsp, 8
  jmp *%r11
  .cfi_endproc
  .size bind_and_jump, . - bind_and_jump

  .section .note.GNU-stack, "", @progbits
