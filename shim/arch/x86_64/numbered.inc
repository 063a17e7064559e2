// The entry points that differ only by a number, for x86-64. One C++ function serves them all, whatever
// their arguments.

// NUMBERED_ENTRIES count: all of one size, since they jump to another section.
.macro NUMBERED_ENTRIES count
  .section .text.numbered, "ax", @progbits
  .globl shunt_entries_begin, shunt_entries_end
  .hidden shunt_entries_begin, shunt_entries_end
shunt_entries_begin:
  .cfi_startproc
  .set .Lnumber, 0
  .rept \count
  mov $.Lnumber, %r10d
  jmp enter_numbered
  .set .Lnumber, .Lnumber + 1
  .endr
  .cfi_endproc
shunt_entries_end:
.endm

.macro LOAD_ARGUMENTS base
  movsd 24(\base), %xmm0
  movsd 32(\base), %xmm1
  mov 40(\base), %rdi
  mov 48(\base), %rsi
  mov 56(\base), %rdx
  mov 64(\base), %rcx
  mov 72(\base), %r8
  mov 80(\base), %r9
.endm

// Makes a Passed (registers.hpp) and calls shunt_enter(passed, number). That gives a function which is to get
// the call as it came, or null if the call is complete.
  .text
  .balign 16
  .type enter_numbered, @function
enter_numbered:
  .cfi_startproc
  sub $104, %rsp
  .cfi_def_cfa_offset 112
  movsd %xmm0, 24(%rsp)
  movsd %xmm1, 32(%rsp)
  mov %rdi, 40(%rsp)
  mov %rsi, 48(%rsp)
  mov %rdx, 56(%rsp)
  mov %rcx, 64(%rsp)
  mov %r8, 72(%rsp)
  mov %r9, 80(%rsp)
  mov %rsp, %rdi
  mov %r10d, %esi
  call shunt_enter
  test %rax, %rax
  jz 1f
  LOAD_ARGUMENTS %rsp
  add $104, %rsp
  .cfi_def_cfa_offset 8
  jmp *%rax
1:
  .cfi_def_cfa_offset 112
  mov 0(%rsp), %rax
  movsd 8(%rsp), %xmm0
  movsd 16(%rsp), %xmm1
  add $104, %rsp
  .cfi_def_cfa_offset 8
  ret
  .cfi_endproc
  .size enter_numbered, . - enter_numbered

// shunt_call_with(function, passed, number of stack arguments)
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
  push %rsi
  test $1, %dl
  jnz 2f
  push %rax
  jmp 2f
1:
  push 112(%rsi, %rdx, 8)
2:
  dec %rdx
  jns 1b
  mov %rdi, %r11
  mov %rsi, %r10
  LOAD_ARGUMENTS %r10
  call *%r11
  mov -8(%rbp), %r10
  mov %rax, 0(%r10)
  movsd %xmm0, 8(%r10)
  movsd %xmm1, 16(%r10)
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size shunt_call_with, . - shunt_call_with

  .section .note.GNU-stack, "", @progbits
