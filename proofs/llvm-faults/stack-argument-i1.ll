; The caller stores a whole register for an i1 on the stack, but the callee takes the byte to be 0 or 1.
; Wrong: gfx1100 wave32 -O2
; Right: gfx1100 wave32 -O2 -global-isel
define i32 @stack_argument_i1(<31 x i32> %in_registers, i1 %flag) {
  %r = zext i1 %flag to i32
  ret i32 %r
}
