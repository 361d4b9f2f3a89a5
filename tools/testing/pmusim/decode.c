// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tell which 64-bit instructions load, store or branch.
 *
 * Knowing that at translation makes counting free of any cost per access.
 * QEMU has already found the length. What is said of an invalid instruction
 * does not matter, as it ends its block and never retires.
 */
#include <string.h>

#include "decode.h"

#define LOCK		0xf0
#define REPNE		0xf2
#define REP		0xf3

/* The most that the decoder looks at after the prefixes */
#define LOOKAHEAD	6

/**
 * struct operand - What a ModRM byte says
 * @reg:	The field that extends some opcodes
 * @load:	The flags of an instruction that reads the operand
 * @store:	Of one that writes it
 * @update:	Of one that does both
 * @safe:	INSN_SAFE if it is a register
 */
struct operand {
	unsigned int	reg;
	unsigned int	load;
	unsigned int	store;
	unsigned int	update;
	unsigned int	safe;
};

static struct operand operand(__u8 modrm)
{
	unsigned int reg = modrm >> 3 & 7;

	if (modrm >= 0xc0)
		return (struct operand){ .reg = reg, .safe = INSN_SAFE };
	return (struct operand){ reg, INSN_LOAD, INSN_STORE, INSN_MEMORY, 0 };
}

static unsigned int map_0f38(const __u8 *p, __u8 prefix)
{
	struct operand m = operand(p[1]);

	switch (p[0]) {
	case 0x2e: case 0x2f: case 0x8e:	/* VMASKMOV */
		return m.store;
	case 0xf1:				/* CRC32, MOVBE */
		return prefix == REPNE ? m.load : m.store;
	}
	return m.load;
}

static unsigned int map_0f3a(const __u8 *p)
{
	struct operand m = operand(p[1]);

	switch (p[0]) {
	case 0x14 ... 0x17: case 0x19: case 0x1d: case 0x39:	/* Extracts, VCVTPS2PH */
		return m.store;
	}
	return m.load;
}

static unsigned int map_0f(const __u8 *p, __u8 prefix, __u8 *branch)
{
	struct operand m = operand(p[1]);

	switch (p[0]) {
	case 0x38:
		return map_0f38(p + 1, prefix);
	case 0x3a:
		return map_0f3a(p + 1);
	case 0x05: case 0x07: case 0x34: case 0x35:	/* SYSCALL, SYSENTER, and back */
		*branch = PMUSIM_BR_FAR;
		return 0;
	case 0x80 ... 0x8f:
		*branch = PMUSIM_BR_FORWARD;
		return 0;
	case 0x06: case 0x08 ... 0x0b: case 0x0e: case 0x20 ... 0x23: case 0x30 ... 0x33:
	case 0x77: case 0xa2: case 0xaa:		/* No operand in memory */
		return 0;
	case 0x0d: case 0x18 ... 0x1f:			/* Prefetches and NOPs */
	case 0xc8 ... 0xcf:				/* BSWAP */
		return INSN_SAFE;
	case 0xa0: case 0xa8: case 0xf7:		/* PUSH FS and GS, MASKMOV */
		return INSN_STORE;
	case 0xa1: case 0xa9:				/* POP FS and GS */
		return INSN_LOAD;
	case 0x00:					/* SLDT, STR, and their loads */
		return m.reg < 2 ? m.store : m.load;
	case 0x01:					/* INVLPG; SGDT, SIDT, SMSW */
		return m.reg == 7 ? 0 : m.reg < 2 || m.reg == 4 ? m.store : m.load;
	case 0x11: case 0x13: case 0x17: case 0x29: case 0x2b: case 0x7f: case 0xc3:
	case 0xd6: case 0xe7:				/* Vector and non-temporal stores */
		return m.store;
	case 0x7e:					/* MOVQ, MOVD */
		return prefix == REP ? m.load : m.store;
	case 0x90 ... 0x9f:				/* SETcc */
		return m.store | m.safe;
	case 0xa4: case 0xa5: case 0xab ... 0xad: case 0xb0: case 0xb1: case 0xb3: case 0xbb:
	case 0xc0: case 0xc1:				/* Double shifts, bits, CMPXCHG, XADD */
		return m.update | m.safe;
	case 0xba:					/* BT, and those that change the bit */
		return (m.reg == 4 ? m.load : m.update) | m.safe;
	case 0xc7:					/* CMPXCHG16B, XRSTORS, XSAVEC */
		return m.reg == 1 ? m.update : m.reg == 3 ? m.load : m.store;
	case 0xae:					/* CLFLUSH, restores, saves */
		return m.reg == 7 ? 0 : m.reg == 1 || m.reg == 2 || m.reg == 5 ? m.load : m.store;
	case 0x40 ... 0x4f: case 0xa3: case 0xaf: case 0xb6: case 0xb7: case 0xbc ... 0xbf:
		return m.load | m.safe;			/* CMOVcc, BT, IMUL, scans, extensions */
	}
	return m.load;
}

static unsigned int vex(const __u8 *p)
{
	static const __u8 prefixes[] = { 0, 0x66, REP, REPNE };
	unsigned int map = p[0] == 0xc5 ? 1 : p[1] & 0x1f;
	const __u8 *opcode = p + (p[0] == 0xc5 ? 2 : 3);
	__u8 prefix = prefixes[opcode[-1] & 3], unused;

	if (map == 1)
		return map_0f(opcode, prefix, &unused) & INSN_MEMORY;
	return map == 2 ? map_0f38(opcode, prefix) : map_0f3a(opcode);
}

static unsigned int group_ff(struct operand m, __u8 *branch)
{
	switch (m.reg) {
	case 0: case 1:		/* INC, DEC */
		return m.update | m.safe;
	case 2: case 3:
		*branch = m.reg == 2 ? PMUSIM_BR_INDIRECT_CALL : PMUSIM_BR_FAR;
		return m.load | INSN_STORE;
	case 4: case 5:
		*branch = m.reg == 4 ? PMUSIM_BR_INDIRECT_JUMP : PMUSIM_BR_FAR;
		return m.load;
	}
	return m.load | INSN_STORE;
}

static unsigned int one_byte(const __u8 *p, __u8 prefix, __u8 *branch)
{
	/* For each x87 opcode, the values of the reg field that store */
	static const __u8 x87_stores[8] = { 0, 0xcc, 0, 0x8e, 0, 0xce, 0, 0xce };
	struct operand m = operand(p[1]);

	if (p[0] == 0x0f)
		return map_0f(p + 1, prefix, branch);

	/* Arithmetic: on the accumulator, into a register or just comparing, or in place */
	if (p[0] < 0x40)
		return p[0] & 4 ? INSN_SAFE :
		       (p[0] & 2 || p[0] >= 0x38 ? m.load : m.update) | m.safe;

	switch (p[0]) {
	case 0xc4: case 0xc5:
		return vex(p);
	case 0x50 ... 0x57: case 0x68: case 0x6a:
		return INSN_STORE | INSN_PUSH;
	case 0x6c: case 0x6d: case 0x9c: case 0xa2: case 0xa3: case 0xaa: case 0xab: case 0xc8:
		return INSN_STORE;			/* INS, PUSHF, MOV, STOS, ENTER */
	case 0x58 ... 0x5f: case 0x6e: case 0x6f: case 0x9d: case 0xa0: case 0xa1:
	case 0xa6: case 0xa7: case 0xac ... 0xaf: case 0xc9: case 0xd7:
		return INSN_LOAD;			/* Pops, MOV, reading strings, XLAT */
	case 0xa4: case 0xa5:				/* MOVS */
		return INSN_MEMORY;
	case 0x63: case 0x69: case 0x6b: case 0x84: case 0x85: case 0x8a: case 0x8b:
		return m.load | m.safe;			/* MOVSXD, IMUL, TEST, MOV */
	case 0x80 ... 0x83:				/* CMP, and other arithmetic */
		return (m.reg == 7 ? m.load : m.update) | m.safe;
	case 0x86: case 0x87: case 0xc0: case 0xc1: case 0xd0 ... 0xd3: case 0xfe:
		return m.update | m.safe;		/* XCHG, shifts, INC, DEC */
	case 0x88: case 0x89: case 0x8c: case 0xc6: case 0xc7:
		return m.store | m.safe;		/* MOV */
	case 0x8d: case 0x90 ... 0x99: case 0xa8: case 0xa9: case 0xb0 ... 0xbf:
		return INSN_SAFE;			/* LEA, and registers only */
	case 0x8e:					/* MOV to a segment */
		return m.load;
	case 0x8f:					/* POP */
		return INSN_LOAD | m.store;
	case 0xd8 ... 0xdf:
		return x87_stores[p[0] & 7] >> m.reg & 1 ? m.store : m.load;
	case 0xf6: case 0xf7:				/* NOT and NEG write; divisions fault */
		return (m.reg == 2 || m.reg == 3 ? m.update : m.load) | (m.reg < 6 ? m.safe : 0);
	case 0x70 ... 0x7f: case 0xe0 ... 0xe3:
		*branch = PMUSIM_BR_FORWARD;
		return 0;
	case 0xe9: case 0xeb:
		*branch = PMUSIM_BR_JUMP;
		return 0;
	case 0xe8:
		*branch = PMUSIM_BR_CALL;
		return INSN_STORE | INSN_PUSH;
	case 0xc2: case 0xc3:
		*branch = PMUSIM_BR_RETURN;
		return INSN_LOAD;
	case 0xca: case 0xcb: case 0xcf:
		*branch = PMUSIM_BR_FAR;
		return INSN_LOAD | (p[0] == 0xcf ? INSN_IRET : 0);
	case 0xff:
		return group_ff(m, branch);
	}
	return 0;
}

static int is_prefix(__u8 byte)
{
	switch (byte) {
	case 0x26: case 0x2e: case 0x36: case 0x3e: case 0x40 ... 0x4f: case 0x64 ... 0x67:
	case LOCK: case REPNE: case REP:
		return 1;
	}
	return 0;
}

/**
 * decode - Classify an instruction
 * @bytes:	Its bytes
 * @size:	Their number. If that cuts it short, only @branch can be wrong.
 *
 * Return: The result.
 */
struct decoded decode(const __u8 *bytes, unsigned int size)
{
	__u8 code[MAX_INSN_SIZE + LOOKAHEAD] = { }, prefix = 0, locked = 0;
	struct decoded insn = { .branch = NO_BRANCH };
	const __u8 *p = code;

	size = size < MAX_INSN_SIZE ? size : MAX_INSN_SIZE;
	memcpy(code, bytes, size);

	for (; is_prefix(*p); p++) {
		if (*p == REP || *p == REPNE)
			prefix = *p;
		locked |= *p == LOCK;
	}

	insn.flags = one_byte(p, prefix, &insn.branch) & ~(locked ? INSN_SAFE : 0);

	/* The last byte has the sign of the displacement. */
	if (insn.branch == PMUSIM_BR_FORWARD && (code[size - 1] & 0x80))
		insn.branch = PMUSIM_BR_BACKWARD;
	return insn;
}
