; The DPP8 move sinks into the branch, where its source lanes may be off.
; Wrong: gfx1200 wave32 -O2
; Right: gfx1200 wave32 -O0
define i32 @sunk(i1 noundef %wanted, i32 noundef %x) {
entry:
  %moved = call i32 @llvm.amdgcn.mov.dpp8.i32(i32 %x, i32 15330363)
  br i1 %wanted, label %then, label %join
then:
  %sum = add i32 %moved, 255
  br label %join
join:
  %r = phi i32 [ %sum, %then ], [ 255, %entry ]
  ret i32 %r
}
