; The high half of a uniform pair is taken from its low half.
; Wrong: gfx1100 wave64 -O3 -global-isel
; Right: gfx1100 wave64 -O3
define <2 x i16> @high_then_low(<2 x i16> noundef %pair, i32 noundef %x) {
  %word = call i32 @llvm.amdgcn.readlane.i32(i32 %x, i32 0)
  %uniform = bitcast i32 %word to <2 x i16>
  %r = shufflevector <2 x i16> %uniform, <2 x i16> %pair, <2 x i32> <i32 1, i32 2>
  ret <2 x i16> %r
}
