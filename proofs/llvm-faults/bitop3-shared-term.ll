; The truth table of v_bitop3_b32 is wrong when one sub-term is used twice.
; Wrong: gfx950 wave64 -O0
; Right: gfx950 wave64 -O2
define i32 @shared_term(i32 noundef %a, i32 noundef %b, i32 noundef %c) {
  %x = xor i32 %c, %b
  %o = or i32 %x, %a
  %t = and i32 %o, %x
  %n = xor i32 %t, -1
  %u = or i32 %n, %x
  %r = xor i32 %t, %u
  ret i32 %r
}
