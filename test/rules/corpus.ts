import { readdirSync, readFileSync } from 'node:fs';

const CASES = new URL('../fixtures/cases/', import.meta.url);
const read = (path: string) => readFileSync(new URL(path, CASES), 'utf8');

const listed = (folder: string) => readdirSync(new URL(folder, CASES)).map((name) => `${folder}/${name}`);
const files = (folder: string) => listed(folder).map((name) => ({ name, text: read(name) }));

const faultIn = (name: string) => ({
  name,
  ...(JSON.parse(read(`${name}/case.json`)) as { level: string; mentions: string[] }),
  broken: read(`${name}/broken.yaml`),
  fixed: read(`${name}/fixed.yaml`),
});

export const FAULTS = ['faults', 'proof/faults'].flatMap(listed).map(faultIn);

const imagesOf = (name: string): object => JSON.parse(read(`${name}/images.json`));

/** These show their faults only in the images that they bring. */
export const IMAGE_FAULTS = listed('images/faults').map((name) => ({ ...faultIn(name), images: imagesOf(name) }));

export const IMAGE_VALID = listed('images/valid').map((name) => ({
  name,
  text: read(`${name}/bundle.yaml`),
  images: imagesOf(name),
}));

export const VALID = ['valid', 'proof/valid'].flatMap(files);

export const EXPECTED = files('proof/expected');
