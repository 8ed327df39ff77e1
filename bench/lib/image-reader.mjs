// The process that the images section measures: node BUNDLE URL REFERENCE CACHE. With no arguments it reads nothing.
import { readFileSync } from 'node:fs';

const [url, reference, cacheDirectory] = process.argv.slice(2);
let files = 0;
if (url) {
  const { ImageReader } = await import('../../src/sources/registry/reader.ts');
  const reader = new ImageReader({ mirrors: new Map([['*', new URL(url)]]), cacheDirectory, environment: {} });
  const { entries } = await reader.read(await reader.resolve(reference), 'amd64');
  await reader.close();
  for (const { type } of entries.values()) if (type === 'file') files++;
}
// resourceUsage().maxRSS would count the parent's memory at the fork.
const mib = /VmHWM:\s+(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1] / 1024;
console.log(JSON.stringify({ files, mib }));
