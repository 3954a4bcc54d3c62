; The move is folded into v_subrev_*_dpp, which permutes the other source.
; Wrong: gfx950 wave64 -O2
; Right: gfx950 wave64 -O0
define i32 @subtract_neighbour(i32 noundef %x, i32 noundef %y) {
  %moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %x, i32 177, i32 15, i32 15, i1 true)
  %r = sub i32 %y, %moved
  ret i32 %r
}
