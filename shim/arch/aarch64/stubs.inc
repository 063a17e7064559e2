// The exported names of a front, for AArch64. Each jumps through a word that is filled at its first call, so
// loading a front relocates nothing. No stub touches the stack or an argument.

// The load acquires, since a thread that sees the word must also see the engine that another one opened.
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
  .type \name, %function
\name:
  .cfi_startproc
  adrp x9, .Ltarget_\name
  add x9, x9, :lo12:.Ltarget_\name
  ldar x16, [x9]
  cbz x16, 1f
  br x16
1:
  adrp x10, .Lname_\name
  add x10, x10, :lo12:.Lname_\name
  b bind_and_jump
  .cfi_endproc
  .size \name, . - \name
.endm

// Calls shunt_bind(target word, name, call site) with the arguments put aside, and jumps to its answer.
  .text
  .balign 4
  .type bind_and_jump, %function
bind_and_jump:
  .cfi_startproc
  stp x29, x30, [sp, -224]!
  .cfi_def_cfa_offset 224
  .cfi_offset x29, -224
  .cfi_offset x30, -216
  mov x29, sp
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7, 8
  str x\i, [sp, 16 + 8 * \i]
  .endr
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
  str q\i, [sp, 96 + 16 * \i]
  .endr
  mov x0, x9
  mov x1, x10
  mov x2, x30
  bl shunt_bind
  mov x16, x0
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
  ldr q\i, [sp, 96 + 16 * \i]
  .endr
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7, 8
  ldr x\i, [sp, 16 + 8 * \i]
  .endr
  ldp x29, x30, [sp], 224
  .cfi_def_cfa_offset 0
  .cfi_restore x29
  .cfi_restore x30
  br x16
  .cfi_endproc
  .size bind_and_jump, . - bind_and_jump

  .section .note.GNU-stack, "", %progbits
