; A sign extension is folded into the SDWA operand of a float product, and lost.
; Wrong: gfx90a wave64 -O2
; Right: gfx90a wave64 -O2 -amdgpu-sdwa-peephole=0
define float @scaled(float noundef %scale, i16 noundef %x) {
  %wide = sext i16 %x to i32
  %bits = bitcast i32 %wide to float
  %r = fmul float %bits, %scale
  ret float %r
}
