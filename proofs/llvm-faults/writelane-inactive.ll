; If lane 5 is off, the caller's v0 is overwritten there.
; Wrong: gfx942 wave64 -O2
define i32 @into_lane_5(i32 noundef %old) {
  %r = call i32 @llvm.amdgcn.writelane.i32(i32 7, i32 5, i32 %old)
  ret i32 %r
}
