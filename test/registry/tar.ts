// Writes tar archives member by member, including ones that no tool would write.

export const TYPE = { file: '0', hardlink: '1', symlink: '2', device: '3', directory: '5', fifo: '6' };

export interface Member {
  name: string;
  type?: string;
  body?: Buffer | string;
  link?: string;
  mode?: number;
  owner?: number;
  group?: number;
  pax?: Record<string, string>;
}

/** How long names and large ids are written. */
export type Format = 'pax' | 'gnu';

const BLOCK = 512;
const MAX_OCTAL = 0o7777777;

export const file = (name: string, body: Buffer | string = '', more = {}): Member => ({ name, body, ...more });
export const directory = (name: string, more = {}): Member => ({ name, type: TYPE.directory, mode: 0o755, ...more });
export const symlink = (name: string, link: string): Member => ({ name, type: TYPE.symlink, link });
export const hardlink = (name: string, link: string): Member => ({ name, type: TYPE.hardlink, link });
export const whiteout = (name: string): Member => ({ name: name.replace(/[^/]+$/, '.wh.$&') });
export const opaque = (name: string): Member => ({ name: `${name}/.wh..wh..opq` });

export function archive(members: Member[], format: Format = 'pax'): Buffer {
  const withExtensions = members.flatMap((member) => [...(format === 'pax' ? pax(member) : gnu(member)), member]);
  return Buffer.concat([...withExtensions.map((member) => blocks(member, format)), Buffer.alloc(2 * BLOCK)]);
}

const isLong = (text = ''): boolean => Buffer.byteLength(text) > 100;

function gnu({ name, link }: Member): Member[] {
  const long = (type: string, text?: string) =>
    isLong(text) ? [{ name: '././@LongLink', type, body: `${text}\0` }] : [];
  return [...long('L', name), ...long('K', link)];
}

function pax({ name, link, owner = 0, group = 0, pax: given }: Member): Member[] {
  const records = Object.entries({
    ...(isLong(name) && { path: name }),
    ...(isLong(link) && { linkpath: link }),
    ...(owner > MAX_OCTAL && { uid: owner }),
    ...(group > MAX_OCTAL && { gid: group }),
    ...given,
  }).map(([key, value]) => {
    const rest = Buffer.byteLength(` ${key}=${value}\n`);
    // The length counts its own digits.
    return `${rest + String(rest + String(rest).length).length} ${key}=${value}\n`;
  });
  return records.length > 0 ? [{ name: 'PaxHeaders.0/entry', type: 'x', body: records.join('') }] : [];
}

function blocks(member: Member, format: Format): Buffer {
  const { name, type = TYPE.file, link = '', mode = 0o644, owner = 0, group = 0 } = member;
  const body = Buffer.from(member.body ?? '');
  const header = Buffer.alloc(BLOCK);
  const octal = (value: number, at: number, width: number) =>
    header.write(value.toString(8).padStart(width - 1, '0'), at);
  const id = (value: number, at: number): void => {
    if (value <= MAX_OCTAL || format === 'pax') octal(value <= MAX_OCTAL ? value : 0, at, 8);
    else header.writeBigUInt64BE(2n ** 63n + BigInt(value), at);
  };
  header.write(name, 0, 100);
  octal(mode, 100, 8);
  id(owner, 108);
  id(group, 116);
  octal(body.length, 124, 12);
  octal(0, 136, 12);
  header.write(type, 156);
  header.write(link, 157, 100);
  header.write(format === 'pax' ? 'ustar\x0000' : 'ustar  ', 257);
  const checksum = header.fill(' ', 148, 156).reduce((sum, byte) => sum + byte, 0);
  header.write(`${checksum.toString(8).padStart(6, '0')}\0`, 148);
  return Buffer.concat([header, body, Buffer.alloc((BLOCK - (body.length % BLOCK)) % BLOCK)]);
}
