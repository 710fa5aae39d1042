"""Pages of notation (docs/fixtures.md) that between them hold every kind of record and packet."""

# Two programs and two plugins at one address each, JIT code, and the kernel with a module.
EVERYTHING = """
code /bin/shell
    shell:  mov x8, #221
            svc #0
            ret
code /bin/app
    main:   cbz x0, .Lcall
            isb
    .Lcall: bl leaf
    .Lplug: blr x1
    .Lback: mov x8, #222
            svc #0
    again:  b main
    leaf:   ret
code /lib/red.so at=0x501000 shared
    red:    cbz x0, .Lred
    .Lred:  ret
code /lib/blue.so at=0x501000 shared
    blue:   ret
code jitted at=0x700000
    jitted: ret
code /boot/vmlinux at=0xffff800008000000
    _text:  nop
    entry:  nop
    .Lkey:  blr x1
    .Lout:  eret
code /lib/probe.ko at=0xffff800001000000 module
    probe:  ret
jitdump /tmp/jit-100.dump 100
    load jitted time=1000009000
    lines jitted jitted.js 1 time=1000009500
    move jitted 0x708000 time=1000030000
    close time=1000090000
file /tmp/perf-100.map
    70c000 20 hot_loop
    0x70c020 0x8 cold loop
file /kallsyms
    {_text} T _text
    {entry} t entry
    {probe} t probe\t[probe]
mmap-kernel /boot/vmlinux
mmap -1/0 /lib/probe.ko
ksymbol bpf_prog 0xffff800002000000 64
process 100 /bin/shell
itrace-start 100
switch-in 100
process 100 /bin/app
mmap2 100 /lib/red.so with-build-id
mmap2 100 /tmp/jit-100.dump at=0x600000 size=0x1000
mmap2 100 //anon at=0x700000 size=0x10000
fork 100 100/101
text-poke entry old=nop new="add x0, x0, #1"
mmap2 100 /lib/blue.so
sample 100 main leaf
sample 100 0x70c008
sample 100 probe entry
trace 100 no-start time=1000050000
    start shell; timestamp 1000002000; exception call shell+8
    resume main; timestamp 1000012000; atoms NEEE; address .Lplug; atoms E; address red
    atoms NE; address .Lback; exception call again; address-context entry el=1; atoms E
    address probe; atoms E; address .Lout; atoms E; address-context again el=0; atoms EEEE
    address .Lplug; atoms E; address blue; atoms E; address 0x700000; atoms E; address 0x70c000
    atoms E; address main; event; exception irq main; overflow; start leaf; atoms E
round
switch-out 100 preempt
lost 100 3
comm 100/101 worker
trace 100/101 truncated
    start main; atoms EEE; address .Lplug; exception irq .Lplug
drain 100
exit 100/101
"""

RARE_PACKETS = """
trace 100
    start main; timestamp-marker; timestamp 1000070000; q 1 main+4; source-address .Lcall
    instrumentation 7; atoms E; address main; same-context; context tid=101; q 2; address leaf
    transaction-start; atoms E; transaction-commit; commit 1; cancel 1; mispredict; discard
    start main; address-context main thumb; atoms EN; cycles; ignore
"""

RECORDINGS = {
    "file": "per-cpu cpus=2 kernel-clock monotonic switches",
    "pipe": "pipe version=2 timestamps",
    "zstd": "zstd system-wide cpus=2 timestamps switches",
    "zstd-pipe": "zstd pipe per-cpu",
    "directory": "directory per-cpu kernel-clock time-shift=4 time-mult=40",
    "killed": "killed version=0",
    "ring": "snapshot per-cpu return-stack cycles tid-in=vmid",
    "trbe": "trbe per-cpu version=2 return-stack cycles",
}


def everything(words: str) -> str:
    return f"recording kernel callchains {words}{EVERYTHING}" + RARE_PACKETS * ("trbe" in words)
