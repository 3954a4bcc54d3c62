; Kernels that LLVM compiles to both PTX and gfx1100; see test_ptx_kernels.py.
; The `mutant` line above each says what to replace in it to make it wrong.

declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.workitem.id.y()
declare i32 @llvm.amdgcn.workgroup.id.x()
declare void @llvm.amdgcn.s.barrier()
declare i32 @llvm.amdgcn.ds.bpermute(i32, i32)
declare i32 @llvm.amdgcn.ballot.i32(i1)

@tile = internal addrspace(3) global [32 x i32] poison, align 4

; mutant: add i32 => sub i32
define amdgpu_kernel void @vector_add(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i32, ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %ap
  %bp = getelementptr i32, ptr addrspace(1) %bs, i32 %id
  %b = load i32, ptr addrspace(1) %bp
  %r = add i32 %a, %b
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; mutant: %m, 7 => %m, 8
define amdgpu_kernel void @scale_and_offset(ptr addrspace(1) %out, ptr addrspace(1) %as, i32 %k) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i32, ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %ap
  %m = mul i32 %a, %k
  %r = add i32 %m, 7
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; mutant: add i64 => xor i64
define amdgpu_kernel void @add_64(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i64, ptr addrspace(1) %as, i32 %id
  %a = load i64, ptr addrspace(1) %ap
  %bp = getelementptr i64, ptr addrspace(1) %bs, i32 %id
  %b = load i64, ptr addrspace(1) %bp
  %r = add i64 %a, %b
  %to = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %r, ptr addrspace(1) %to
  ret void
}

; mutant: sext i32 %b => zext i32 %b
define amdgpu_kernel void @widening_product(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i32, ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %ap
  %bp = getelementptr i32, ptr addrspace(1) %bs, i32 %id
  %b = load i32, ptr addrspace(1) %bp
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %r = mul i64 %x, %y
  %to = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %r, ptr addrspace(1) %to
  ret void
}

; mutant: %p, 32 => %p, 31
define amdgpu_kernel void @high_product(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i32, ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %ap
  %bp = getelementptr i32, ptr addrspace(1) %bs, i32 %id
  %b = load i32, ptr addrspace(1) %bp
  %x = zext i32 %a to i64
  %y = zext i32 %b to i64
  %p = mul i64 %x, %y
  %h = lshr i64 %p, 32
  %r = trunc i64 %h to i32
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; mutant: @llvm.smin => @llvm.umin
define amdgpu_kernel void @clamp(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i32, ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %ap
  %l = call i32 @llvm.smax.i32(i32 %a, i32 -100)
  %r = call i32 @llvm.smin.i32(i32 %l, i32 100)
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; mutant: icmp ult => icmp slt
define amdgpu_kernel void @absolute_difference(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i32, ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %ap
  %bp = getelementptr i32, ptr addrspace(1) %bs, i32 %id
  %b = load i32, ptr addrspace(1) %bp
  %c = icmp ult i32 %a, %b
  %x = sub i32 %b, %a
  %y = sub i32 %a, %b
  %r = select i1 %c, i32 %x, i32 %y
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; mutant: uadd.sat => sadd.sat
define amdgpu_kernel void @saturating_add(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i32, ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %ap
  %bp = getelementptr i32, ptr addrspace(1) %bs, i32 %id
  %b = load i32, ptr addrspace(1) %bp
  %r = call i32 @llvm.uadd.sat.i32(i32 %a, i32 %b)
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; mutant: ssub.sat => usub.sat
define amdgpu_kernel void @signed_saturating_subtract(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i32, ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %ap
  %bp = getelementptr i32, ptr addrspace(1) %bs, i32 %id
  %b = load i32, ptr addrspace(1) %bp
  %r = call i32 @llvm.ssub.sat.i32(i32 %a, i32 %b)
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; mutant: fshl => fshr
define amdgpu_kernel void @rotate(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i32, ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %ap
  %bp = getelementptr i32, ptr addrspace(1) %bs, i32 %id
  %b = load i32, ptr addrspace(1) %bp
  %r = call i32 @llvm.fshl.i32(i32 %a, i32 %a, i32 %b)
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; mutant: ashr => lshr
define amdgpu_kernel void @shift_64(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i64, ptr addrspace(1) %as, i32 %id
  %a = load i64, ptr addrspace(1) %ap
  %bp = getelementptr i32, ptr addrspace(1) %bs, i32 %id
  %b = load i32, ptr addrspace(1) %bp
  %n = and i32 %b, 63
  %w = zext i32 %n to i64
  %r = ashr i64 %a, %w
  %to = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %r, ptr addrspace(1) %to
  ret void
}

; mutant: bswap => bitreverse
define amdgpu_kernel void @swap_bytes(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i32, ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %ap
  %r = call i32 @llvm.bswap.i32(i32 %a)
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; mutant: bitreverse => bswap
define amdgpu_kernel void @reverse_bits(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i64, ptr addrspace(1) %as, i32 %id
  %a = load i64, ptr addrspace(1) %ap
  %r = call i64 @llvm.bitreverse.i64(i64 %a)
  %to = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %r, ptr addrspace(1) %to
  ret void
}

; mutant: xor i32 => or i32
define amdgpu_kernel void @hamming_distance(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i32, ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %ap
  %bp = getelementptr i32, ptr addrspace(1) %bs, i32 %id
  %b = load i32, ptr addrspace(1) %bp
  %x = xor i32 %a, %b
  %r = call i32 @llvm.ctpop.i32(i32 %x)
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; mutant: ctlz => cttz
define amdgpu_kernel void @leading_zeros(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i32, ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %ap
  %r = call i32 @llvm.ctlz.i32(i32 %a, i1 false)
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; mutant: ashr => lshr
define amdgpu_kernel void @signed_field(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i32, ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %ap
  %l = shl i32 %a, 9
  %r = ashr i32 %l, 20
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; mutant: %y = xor => %y = and
define amdgpu_kernel void @majority(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs, ptr addrspace(1) %cs) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i32, ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %ap
  %bp = getelementptr i32, ptr addrspace(1) %bs, i32 %id
  %b = load i32, ptr addrspace(1) %bp
  %cp = getelementptr i32, ptr addrspace(1) %cs, i32 %id
  %c = load i32, ptr addrspace(1) %cp
  %x = and i32 %a, %b
  %y = xor i32 %a, %b
  %z = and i32 %y, %c
  %r = or i32 %x, %z
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; mutant: %x, 17 => %x, 16
define amdgpu_kernel void @xorshift(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i32, ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %ap
  %s = shl i32 %a, 13
  %x = xor i32 %a, %s
  %t = lshr i32 %x, 17
  %y = xor i32 %x, %t
  %u = shl i32 %y, 5
  %r = xor i32 %y, %u
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; mutant: %a, 10 => %a, 11
define amdgpu_kernel void @divide_by_ten(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i32, ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %ap
  %r = udiv i32 %a, 10
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; mutant: %s, 1 => %s, 0
define amdgpu_kernel void @average_bytes(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i8, ptr addrspace(1) %as, i32 %id
  %a = load i8, ptr addrspace(1) %ap
  %bp = getelementptr i8, ptr addrspace(1) %bs, i32 %id
  %b = load i8, ptr addrspace(1) %bp
  %x = zext i8 %a to i16
  %y = zext i8 %b to i16
  %s = add i16 %x, %y
  %u = add i16 %s, 1
  %h = lshr i16 %u, 1
  %r = trunc i16 %h to i8
  %to = getelementptr i8, ptr addrspace(1) %out, i32 %id
  store i8 %r, ptr addrspace(1) %to
  ret void
}

; mutant: sext => zext
define amdgpu_kernel void @extend_shorts(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i16, ptr addrspace(1) %as, i32 %id
  %a = load i16, ptr addrspace(1) %ap
  %r = sext i16 %a to i32
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; mutant: smax => umax
define amdgpu_kernel void @packed_maximum(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr <2 x i16>, ptr addrspace(1) %as, i32 %id
  %a = load <2 x i16>, ptr addrspace(1) %ap
  %bp = getelementptr <2 x i16>, ptr addrspace(1) %bs, i32 %id
  %b = load <2 x i16>, ptr addrspace(1) %bp
  %r = call <2 x i16> @llvm.smax.v2i16(<2 x i16> %a, <2 x i16> %b)
  %to = getelementptr <2 x i16>, ptr addrspace(1) %out, i32 %id
  store <2 x i16> %r, ptr addrspace(1) %to
  ret void
}

; mutant: i32 1, i32 0> => i32 0, i32 1>
define amdgpu_kernel void @reverse_vector(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr <4 x i32>, ptr addrspace(1) %as, i32 %id
  %a = load <4 x i32>, ptr addrspace(1) %ap
  %r = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %to = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %id
  store <4 x i32> %r, ptr addrspace(1) %to
  ret void
}

; mutant: %a, 255 => %a, 127
define amdgpu_kernel void @table_lookup(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %table) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i32, ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %ap
  %i = and i32 %a, 255
  %p = getelementptr i32, ptr addrspace(1) %table, i32 %i
  %r = load i32, ptr addrspace(1) %p
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; mutant: %g, 8 => %g, 7
define amdgpu_kernel void @grid_position(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %g = call i32 @llvm.amdgcn.workgroup.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %s = shl i32 %g, 8
  %r = add i32 %s, %y
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; mutant: sext i8 => zext i8
define amdgpu_kernel void @narrow_arguments(ptr addrspace(1) %out, ptr addrspace(1) %as, i8 %small, i16 %medium) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i32, ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %ap
  %x = sext i8 %small to i32
  %y = zext i16 %medium to i32
  %s = add i32 %x, %y
  %r = xor i32 %s, %a
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; mutant: icmp slt => icmp sle
define amdgpu_kernel void @bounds_check(ptr addrspace(1) %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %inside = icmp slt i32 %id, %n
  br i1 %inside, label %work, label %done
work:
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %v = load i32, ptr addrspace(1) %to
  %r = add i32 %v, 1
  store i32 %r, ptr addrspace(1) %to
  br label %done
done:
  ret void
}

; mutant: %a, 1 => %a, 2
define amdgpu_kernel void @divergent_load(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %other) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i32, ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %ap
  %low = and i32 %a, 1
  %odd = icmp ne i32 %low, 0
  br i1 %odd, label %fetch, label %done
fetch:
  %p = getelementptr i32, ptr addrspace(1) %other, i32 %id
  %v = load i32, ptr addrspace(1) %p
  br label %done
done:
  %r = phi i32 [ %a, %entry ], [ %v, %fetch ]
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; mutant: %next, 5 => %next, 4
define amdgpu_kernel void @counted_loop(ptr addrspace(1) %out, ptr addrspace(1) %as) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i32, ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %ap
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = phi i32 [ %a, %entry ], [ %r, %loop ]
  %s = lshr i32 %x, 3
  %t = add i32 %s, %i
  %r = xor i32 %x, %t
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 5
  br i1 %again, label %loop, label %done
done:
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; mutant: %x, 3 => %x, 2
define amdgpu_kernel void @divergent_loop(ptr addrspace(1) %out, ptr addrspace(1) %as) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i32, ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %ap
  %n = and i32 %a, 3
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = phi i32 [ %a, %entry ], [ %r, %loop ]
  %s = lshr i32 %x, 3
  %r = xor i32 %x, %s
  %next = add i32 %i, 1
  %again = icmp ult i32 %i, %n
  br i1 %again, label %loop, label %done
done:
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; mutant: %out, i32 %bin => %as, i32 %bin
define amdgpu_kernel void @histogram(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i32, ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %ap
  %bin = and i32 %a, 15
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %bin
  %old = atomicrmw add ptr addrspace(1) %p, i32 1 monotonic
  ret void
}

; mutant: sub i32 31, %id => xor i32 30, %id
define amdgpu_kernel void @reverse_through_shared(ptr addrspace(1) %out, ptr addrspace(1) %as) #0 !reqd_work_group_size !0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i32, ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %ap
  %mine = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  store i32 %a, ptr addrspace(3) %mine
  call void @llvm.amdgcn.s.barrier()
  %j = sub i32 31, %id
  %theirs = getelementptr i32, ptr addrspace(3) @tile, i32 %j
  %r = load i32, ptr addrspace(3) %theirs
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; mutant: %id, 4 => %id, 8
define amdgpu_kernel void @butterfly_step(ptr addrspace(1) %out, ptr addrspace(1) %as) #0 !reqd_work_group_size !0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i32, ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %ap
  %j = xor i32 %id, 4
  %address = shl i32 %j, 2
  %b = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %a)
  %r = add i32 %a, %b
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; mutant: icmp sgt => icmp sge
define amdgpu_kernel void @count_votes(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i32, ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %ap
  %p = icmp sgt i32 %a, 0
  %m = call i32 @llvm.amdgcn.ballot.i32(i1 %p)
  %r = call i32 @llvm.ctpop.i32(i32 %m)
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; mutant: float %k, float %a, float %b => float %k, float %b, float %a
define amdgpu_kernel void @saxpy(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs, float %k) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr float, ptr addrspace(1) %as, i32 %id
  %a = load float, ptr addrspace(1) %ap
  %bp = getelementptr float, ptr addrspace(1) %bs, i32 %id
  %b = load float, ptr addrspace(1) %bp
  %r = call float @llvm.fma.f32(float %k, float %a, float %b)
  %to = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %to
  ret void
}

; mutant: fsub => fadd
define amdgpu_kernel void @product_then_difference(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr float, ptr addrspace(1) %as, i32 %id
  %a = load float, ptr addrspace(1) %ap
  %bp = getelementptr float, ptr addrspace(1) %bs, i32 %id
  %b = load float, ptr addrspace(1) %bp
  %m = fmul float %a, %b
  %r = fsub float %m, %b
  %to = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %to
  ret void
}

; mutant: fadd => fsub
define amdgpu_kernel void @double_sum(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr double, ptr addrspace(1) %as, i32 %id
  %a = load double, ptr addrspace(1) %ap
  %bp = getelementptr double, ptr addrspace(1) %bs, i32 %id
  %b = load double, ptr addrspace(1) %bp
  %r = fadd double %a, %b
  %to = getelementptr double, ptr addrspace(1) %out, i32 %id
  store double %r, ptr addrspace(1) %to
  ret void
}

; mutant: fcmp olt => fcmp ult
define amdgpu_kernel void @float_select(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr float, ptr addrspace(1) %as, i32 %id
  %a = load float, ptr addrspace(1) %ap
  %bp = getelementptr float, ptr addrspace(1) %bs, i32 %id
  %b = load float, ptr addrspace(1) %bp
  %c = fcmp olt float %a, %b
  %r = select i1 %c, i32 3, i32 %id
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; mutant: sitofp => uitofp
define amdgpu_kernel void @integer_to_float(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr i32, ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %ap
  %r = sitofp i32 %a to float
  %to = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %to
  ret void
}

; mutant: floor => trunc
define amdgpu_kernel void @round_down(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr float, ptr addrspace(1) %as, i32 %id
  %a = load float, ptr addrspace(1) %ap
  %r = call float @llvm.floor.f32(float %a)
  %to = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %to
  ret void
}

; mutant: fptrunc float %m => fptrunc float %a
define amdgpu_kernel void @to_half(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ap = getelementptr float, ptr addrspace(1) %as, i32 %id
  %a = load float, ptr addrspace(1) %ap
  %m = call float @llvm.fabs.f32(float %a)
  %r = fptrunc float %m to half
  %to = getelementptr half, ptr addrspace(1) %out, i32 %id
  store half %r, ptr addrspace(1) %to
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="32,32" "nvvm.reqntid"="32,1,1" }

!0 = !{i32 32, i32 1, i32 1}
