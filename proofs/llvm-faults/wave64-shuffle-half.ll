; The half of the wave is picked from the byte address, not from the lane number.
; Wrong: gfx1100 wave64 -O2 -global-isel
; Right: gfx1100 wave64 -O2
define i32 @any_lane(i32 noundef %x, i32 noundef %from) {
  %r = call i32 @llvm.amdgcn.wave.shuffle.i32(i32 %x, i32 %from)
  ret i32 %r
}
