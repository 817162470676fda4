; Passes a 256-bit vector, and adds up what a fused multiply-add keeps and an unfused one rounds off.
@root = global double 0x3FF0000000400000
@format = constant [8 x i8] c"%ld %a\0A\00"
@escape = global <4 x i64> (<4 x i64>)* @advance

declare i32 @printf(i8*, ...)
declare double @llvm.fmuladd.f64(double, double, double)
declare i64 @llvm.vector.reduce.add.v4i64(<4 x i64>)

define <4 x i64> @advance(<4 x i64> %lanes) noinline {
  %next = add <4 x i64> %lanes, <i64 1, i64 2, i64 3, i64 4>
  ret <4 x i64> %next
}

define i32 @main() {
entry:
  br label %loop
loop:
  %turn = phi i64 [1, %entry], [%next_turn, %loop]
  %lanes = phi <4 x i64> [zeroinitializer, %entry], [%next_lanes, %loop]
  %sum = phi double [0.0, %entry], [%next_sum, %loop]
  %next_lanes = call <4 x i64> @advance(<4 x i64> %lanes)
  %root = load volatile double, double* @root
  %rest = call double @llvm.fmuladd.f64(double %root, double %root, double 0xBFF0000000800000)
  %next_sum = fadd double %sum, %rest
  %next_turn = add i64 %turn, 1
  %is_last = icmp eq i64 %turn, 20000000
  br i1 %is_last, label %end, label %loop
end:
  %total = call i64 @llvm.vector.reduce.add.v4i64(<4 x i64> %next_lanes)
  %text = bitcast [8 x i8]* @format to i8*
  call i32 (i8*, ...) @printf(i8* %text, i64 %total, double %next_sum)
  ret i32 0
}
