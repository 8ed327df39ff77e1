import { createHash, type Hash } from 'node:crypto';

/** The algorithms of OCI image-spec 1.1, descriptor.md. A digest that passes is safe in a URL. */
export function isDigest(text: string): boolean {
  return /^(?:sha256:[a-f0-9]{64}|sha512:[a-f0-9]{128})$/.test(text);
}

export function digestOf(bytes: Buffer): string {
  return `sha256:${createHash('sha256').update(bytes).digest('hex')}`;
}

export function shortDigest(digest: string): string {
  return digest.slice(0, 19);
}

/** Tells whether the bytes that it was given have the expected digest. */
export class DigestCheck {
  readonly #hash: Hash;
  readonly #expected: string;

  constructor(digest: string) {
    const [algorithm = '', expected = ''] = digest.split(':');
    this.#hash = createHash(algorithm);
    this.#expected = expected;
  }

  add(bytes: Buffer): this {
    this.#hash.update(bytes);
    return this;
  }

  matches(): boolean {
    return this.#hash.digest('hex') === this.#expected;
  }
}
