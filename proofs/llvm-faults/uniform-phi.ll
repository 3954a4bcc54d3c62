; A phi of two uniform values after a divergent branch is kept in one SGPR.
; Wrong: gfx900 wave64 -O2 -global-isel
; Right: gfx900 wave64 -O2
define i32 @first_or_32(i1 noundef %wanted, i32 noundef %x) {
  br i1 %wanted, label %then, label %else
then:
  %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
  br label %join
else:
  br label %join
join:
  %r = phi i32 [ %first, %then ], [ 32, %else ]
  ret i32 %r
}
