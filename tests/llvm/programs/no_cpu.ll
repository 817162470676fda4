; Passes a 512-bit vector, and adds up what a fused multiply-add keeps and an unfused one rounds off.
@root = global double 0x3FF0000000400000
@format = constant [8 x i8] c"%ld %a\0A\00"
@escape = global <8 x i64> (<8 x i64>)* @advance
@hook = global void ()* @nothing

declare i32 @printf(i8*, ...)
declare double @llvm.fmuladd.f64(double, double, double)
declare i64 @llvm.vector.reduce.add.v8i64(<8 x i64>)

define <8 x i64> @advance(<8 x i64> %lanes) noinline "min-legal-vector-width"="0" {
  %next = add <8 x i64> %lanes, <i64 1, i64 2, i64 3, i64 4, i64 0, i64 0, i64 0, i64 0>
  ret <8 x i64> %next
}

; Once this is inlined, its caller has no min-legal-vector-width either.
define void @nothing() {
  ret void
}

define i32 @main() "min-legal-vector-width"="0" {
entry:
  br label %loop
loop:
  %turn = phi i64 [1, %entry], [%next_turn, %loop]
  %lanes = phi <8 x i64> [zeroinitializer, %entry], [%next_lanes, %loop]
  %sum = phi double [0.0, %entry], [%next_sum, %loop]
  %next_lanes = call <8 x i64> @advance(<8 x i64> %lanes)
  %hook = load volatile void ()*, void ()** @hook
  call void %hook()
  %root = load volatile double, double* @root
  %rest = call double @llvm.fmuladd.f64(double %root, double %root, double 0xBFF0000000800000)
  %next_sum = fadd double %sum, %rest
  %next_turn = add i64 %turn, 1
  %is_last = icmp eq i64 %turn, 20000000
  br i1 %is_last, label %end, label %loop
end:
  %total = call i64 @llvm.vector.reduce.add.v8i64(<8 x i64> %next_lanes)
  %text = bitcast [8 x i8]* @format to i8*
  call i32 (i8*, ...) @printf(i8* %text, i64 %total, double %next_sum)
  ret i32 0
}
