# Hand-written functions with no size, type or unwind data. Each counts %rdi down.
        .text
        .globl first
first:
        jmp within_first
        ret
within_first:
        dec %rdi
        jnz within_first
        ret

second:
        dec %rdi
        jnz second
        ret

.Lnameless:
        dec %rdi
        jnz .Lnameless
        ret

        .globl call_second, call_nameless
call_second:
        jmp second
call_nameless:
        jmp .Lnameless

        .section .note.GNU-stack, "", @progbits
