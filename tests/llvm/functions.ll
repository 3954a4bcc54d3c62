; One function for each thing that the front end and the binding must get right.

@lds = internal addrspace(3) global [256 x i32] poison, align 4

define amdgpu_kernel void @two_out(ptr addrspace(1) noalias %o, ptr addrspace(1) noalias %p, ptr addrspace(1) noalias %a, ptr addrspace(1) noalias %b) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %pa = getelementptr i32, ptr addrspace(1) %a, i32 %i
  %pb = getelementptr i32, ptr addrspace(1) %b, i32 %i
  %po = getelementptr i32, ptr addrspace(1) %o, i32 %i
  %pp = getelementptr i32, ptr addrspace(1) %p, i32 %i
  %x = load i32, ptr addrspace(1) %pa
  store i32 %x, ptr addrspace(1) %po
  %y = load i32, ptr addrspace(1) %pb
  store i32 %y, ptr addrspace(1) %pp
  ret void
}

define void @adjacent(ptr addrspace(1) %p, i32 %a, i32 %b) {
  store i32 %a, ptr addrspace(1) %p
  %q = getelementptr inbounds i32, ptr addrspace(1) %p, i64 1
  store i32 %b, ptr addrspace(1) %q
  ret void
}

define amdgpu_kernel void @uniform_out(ptr addrspace(1) %o, i8 %a, i16 %b, <3 x i32> %v, i1 %t) {
  %x = zext i8 %a to i32
  %y = sext i16 %b to i32
  %z = extractelement <3 x i32> %v, i32 2
  %s = add i32 %x, %y
  %r = select i1 %t, i32 %s, i32 %z
  store i32 %r, ptr addrspace(1) %o
  ret void
}

define void @store_wide(ptr addrspace(1) %p, <8 x i32> %v) {
  store <8 x i32> %v, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @through_lds(ptr addrspace(1) %o) "amdgpu-flat-work-group-size"="1,256" {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [256 x i32], ptr addrspace(3) @lds, i32 0, i32 %i
  %g = getelementptr i32, ptr addrspace(1) %o, i32 %i
  %x = load i32, ptr addrspace(1) %g
  store i32 %x, ptr addrspace(3) %p
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %j = xor i32 %i, 1
  %q = getelementptr [256 x i32], ptr addrspace(3) @lds, i32 0, i32 %j
  %y = load i32, ptr addrspace(3) %q
  store i32 %y, ptr addrspace(1) %g
  ret void
}

define i32 @table(i32 %i, i32 %a, i32 %b) {
  %t = alloca [4 x i32], addrspace(5)
  %p1 = getelementptr i32, ptr addrspace(5) %t, i32 1
  %p2 = getelementptr i32, ptr addrspace(5) %t, i32 2
  store volatile i32 %a, ptr addrspace(5) %t
  store volatile i32 %b, ptr addrspace(5) %p1
  store volatile i32 7, ptr addrspace(5) %p2
  %k = and i32 %i, 3
  %p = getelementptr i32, ptr addrspace(5) %t, i32 %k
  %r = load volatile i32, ptr addrspace(5) %p
  ret i32 %r
}

define i32 @private_arg(ptr addrspace(5) %p, i32 %x) {
  %r = load i32, ptr addrspace(5) %p
  store i32 %x, ptr addrspace(5) %p
  ret i32 %r
}

define i32 @stack_args(<32 x i32> %a, i8 zeroext %b, i32 %c) {
  %x = extractelement <32 x i32> %a, i32 31
  %w = zext i8 %b to i32
  %y = xor i32 %x, %c
  %z = add i32 %y, %w
  ret i32 %z
}

define i32 @atomic(ptr addrspace(1) %p, i32 %x) {
  %r = atomicrmw add ptr addrspace(1) %p, i32 %x syncscope("agent") monotonic, !amdgpu.no.remote.memory !{}
  ret i32 %r
}

define void @copy(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) align 4 %p, ptr addrspace(1) align 4 %q, i64 16, i1 false)
  ret void
}

define amdgpu_kernel void @ids(ptr addrspace(1) %o) !reqd_work_group_size !{i32 16, i32 8, i32 1} {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %g = call i32 @llvm.amdgcn.workgroup.id.y()
  %h = call i32 @llvm.amdgcn.workgroup.id.z()
  %s = add i32 %g, %h
  %t = add i32 %s, %y
  %p = getelementptr i32, ptr addrspace(1) %o, i32 %x
  store i32 %t, ptr addrspace(1) %p
  ret void
}

define i32 @inreg(i32 inreg %a, i64 inreg %b, i32 %c) {
  %t = trunc i64 %b to i32
  %x = add i32 %a, %t
  %y = xor i32 %x, %c
  ret i32 %y
}

define signext i8 @narrow(i8 signext %a, i1 %t, <4 x i8> %v) {
  %e = extractelement <4 x i8> %v, i32 3
  %r = select i1 %t, i8 %a, i8 %e
  ret i8 %r
}

define { i32, i1 } @overflow(i32 %a, i32 %b) {
  %r = call { i32, i1 } @llvm.sadd.with.overflow(i32 %a, i32 %b)
  ret { i32, i1 } %r
}

define <3 x half> @halves(<3 x half> %a, <3 x half> %b) {
  %r = fadd <3 x half> %a, %b
  ret <3 x half> %r
}

define i32 @loop(i32 %x, i32 %n) {
entry:
  %m = and i32 %n, 3
  br label %l
l:
  %i = phi i32 [0, %entry], [%i1, %l]
  %a = phi i32 [%x, %entry], [%a1, %l]
  %s = shl i32 %a, 1
  %a1 = xor i32 %s, %i
  %i1 = add i32 %i, 1
  %c = icmp ule i32 %i1, %m
  br i1 %c, label %l, label %e
e:
  ret i32 %a1
}

define i32 @switch(i32 %x, i32 %y) {
  switch i32 %x, label %d [i32 1, label %a i32 5, label %b]
a:
  %f = call i32 @llvm.amdgcn.readfirstlane(i32 %y)
  %g = add i32 %f, %x
  ret i32 %g
b:
  ret i32 9
d:
  ret i32 %y
}

define i32 @lane_then_multiply(i32 %x, i32 %y) {
  %a = add i32 %x, 1
  %l = call i32 @llvm.amdgcn.readlane(i32 %a, i32 5)
  %m = mul i32 %l, %y
  %r = xor i32 %m, %l
  ret i32 %r
}

define i32 @wwm(i32 %x) {
  %a = call i32 @llvm.amdgcn.set.inactive(i32 %x, i32 0)
  %d = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %a, i32 273, i32 15, i32 15, i1 false)
  %s = add i32 %a, %d
  %l = call i32 @llvm.amdgcn.readlane(i32 %s, i32 15)
  %w = call i32 @llvm.amdgcn.strict.wwm(i32 %l)
  ret i32 %w
}

define i32 @reduce_max(i32 %x) {
  %r = call i32 @llvm.amdgcn.wave.reduce.umax(i32 %x, i32 0)
  ret i32 %r
}

define i32 @reduce_uniform(i32 inreg %x) {
  %r = call i32 @llvm.amdgcn.wave.reduce.add(i32 %x, i32 0)
  ret i32 %r
}

define i32 @permute(i32 %a, i32 %x) {
  %r = call i32 @llvm.amdgcn.ds.permute(i32 %a, i32 %x)
  ret i32 %r
}

define i32 @movdpp(i32 %x, i32 %y) {
  %a = add i32 %x, %y
  %r = call i32 @llvm.amdgcn.mov.dpp(i32 %a, i32 273, i32 3, i32 15, i1 false)
  %s = mul i32 %r, %y
  ret i32 %s
}

define i64 @dpp64(i64 %x, i64 %o) {
  %r = call i64 @llvm.amdgcn.update.dpp(i64 %o, i64 %x, i32 273, i32 15, i32 15, i1 false)
  ret i64 %r
}

define i32 @readlane_var(i32 %x, i32 %n) {
  %r = call i32 @llvm.amdgcn.readlane(i32 %x, i32 %n)
  ret i32 %r
}

define i32 @inverse(i64 inreg %m, i32 %x) {
  %b = call i1 @llvm.amdgcn.inverse.ballot(i64 %m)
  %r = select i1 %b, i32 %x, i32 3
  ret i32 %r
}

define float @minnum(float %a, float %b) {
  %r = call float @llvm.minnum(float %a, float %b)
  ret float %r
}

define float @negmul(float %a, float %b, float %c) {
  %m = fmul float %a, %b
  %n = fneg float %m
  %r = fsub float %c, %n
  %s = fneg float %r
  ret float %s
}

define float @contract(float %a, float %b, float %c) {
  %m = fmul contract float %a, %b
  %r = fadd contract float %m, %c
  ret float %r
}

define half @convert(i32 %a, double %d) {
  %f = uitofp i32 %a to float
  %g = fptrunc double %d to float
  %s = fadd nnan nsz float %f, %g
  %h = fptrunc float %s to half
  ret half %h
}

define i1 @class(float %a, float %b) {
  %r = call i1 @llvm.is.fpclass(float %a, i32 612)
  %c = fcmp ult float %a, %b
  %x = xor i1 %r, %c
  ret i1 %x
}

define i32 @sdiv7(i32 %a) {
  %r = srem i32 %a, 7
  ret i32 %r
}

define i32 @freeze(i32 %a, i32 %b) {
  %s = shl nuw i32 %a, %b
  %f = freeze i32 %s
  %r = mul i32 %f, %a
  ret i32 %r
}

define i32 @undef_as_old(i32 %a) {
  %r = call i32 @llvm.amdgcn.update.dpp(i32 undef, i32 %a, i32 273, i32 15, i32 15, i1 false)
  %s = add i32 %r, %a
  ret i32 %s
}

define float @reduce_floats(float %x) {
  %r = call float @llvm.amdgcn.wave.reduce.fsub(float %x, i32 0)
  ret float %r
}
