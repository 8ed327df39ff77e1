import type { ProgramHeader } from '../../images/contents.ts';

// This follows Linux, fs/binfmt_script.c and fs/binfmt_elf.c.

const ELF_MAGIC = 0x7f454c46;
/** The kernel reads no more of a `#!` line. */
const SCRIPT_LINE_BYTES = 256;
const MAX_LOADER_BYTES = 4096;
const [ET_EXEC, ET_DYN, PT_INTERP] = [2, 3, 3];

/** By e_machine, word size and byte order. */
const ARCHITECTURES: Record<string, string> = {
  '3 32 little': '386',
  '8 32 big': 'mips',
  '8 32 little': 'mipsle',
  '8 64 big': 'mips64',
  '8 64 little': 'mips64le',
  '21 64 big': 'ppc64',
  '21 64 little': 'ppc64le',
  '22 64 big': 's390x',
  '40 32 little': 'arm',
  '62 64 little': 'amd64',
  '183 64 little': 'arm64',
  '243 64 little': 'riscv64',
  '258 64 little': 'loong64',
};

/** Where the fields lie: `offset` and `fileSize` in a program header, the others in the header of the file. */
const LAYOUTS = {
  32: { headerSize: 52, table: 28, entrySize: 42, entries: 44, offset: 4, fileSize: 16, rightEntrySize: 32 },
  64: { headerSize: 64, table: 32, entrySize: 54, entries: 56, offset: 8, fileSize: 32, rightEntrySize: 56 },
};

/** Whether a file with these first four bytes may have a header. */
export function startsLikeProgram(start: Buffer): boolean {
  return isScript(start) || isElf(start);
}

/** `start` is the first bytes of a file, or all of it. */
export function programHeader(start: Buffer): ProgramHeader | undefined {
  if (isScript(start)) {
    const bytes = start.subarray(2, SCRIPT_LINE_BYTES);
    const end = bytes.findIndex((byte) => byte === 0x0a || byte === 0);
    return { format: 'script', line: bytes.toString('utf8', 0, end < 0 ? bytes.length : end) };
  }
  return isElf(start) ? elfHeader(start) : undefined;
}

function isScript(start: Buffer): boolean {
  return start[0] === 0x23 && start[1] === 0x21;
}

function isElf(start: Buffer): boolean {
  return start.length >= 4 && start.readUInt32BE(0) === ELF_MAGIC;
}

function elfHeader(start: Buffer): ProgramHeader {
  const bits = start[4] === 1 ? 32 : 64;
  const little = start[5] === 1;
  const layout = LAYOUTS[bits];
  const valid = [start[4], start[5]].every((byte) => byte === 1 || byte === 2);
  if (!valid || start.length < layout.headerSize) return { format: 'elf' };

  const view = new DataView(start.buffer, start.byteOffset, start.length);
  const half = (at: number): number => view.getUint16(at, little);
  const address = (at: number): number =>
    bits === 32 ? view.getUint32(at, little) : Number(view.getBigUint64(at, little));

  function findLoader(): string | false | undefined {
    const [table, entrySize, entries] = [address(layout.table), half(layout.entrySize), half(layout.entries)];
    const end = table + entries * entrySize;
    if (![ET_EXEC, ET_DYN].includes(half(16)) || entries === 0 || entrySize !== layout.rightEntrySize) return undefined;
    if (end > start.length) return undefined;
    for (let at = table; at < end; at += entrySize) {
      if (view.getUint32(at, little) !== PT_INTERP) continue;
      const [from, size] = [address(at + layout.offset), address(at + layout.fileSize)];
      if (size < 2 || size > MAX_LOADER_BYTES || start[from + size - 1] !== 0) return undefined;
      return start.toString('utf8', from, start.indexOf(0, from)) || undefined;
    }
    return false;
  }

  const architecture = ARCHITECTURES[`${half(18)} ${bits} ${little ? 'little' : 'big'}`];
  const loader = findLoader();
  return { format: 'elf', ...(architecture && { architecture }), ...(loader !== undefined && { loader }) };
}
