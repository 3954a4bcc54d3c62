; The offset is printed as swizzle(ROTATE,0,18), without the mask in its low five bits.
; Wrong: gfx1100 wave32 -O2
; Right: gfx803 wave64 -O2
define i32 @rotate_within_mask(i32 noundef %x) {
  %r = call i32 @llvm.amdgcn.ds.swizzle(i32 %x, i32 49755)
  ret i32 %r
}
