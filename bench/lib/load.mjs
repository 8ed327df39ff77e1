import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';

const agents = new Map();
let serial = 0;

/** The recorded review: the Helm chart's repo-server with three sidecars. */
export function recordedReview() {
  return JSON.parse(readFileSync('test/fixtures/review-deployment.json', 'utf8'));
}

/** Bodies in which every `@N@` is a new number, and so is the uid. */
export function varying(review) {
  const parts = JSON.stringify({ ...review, request: { ...review.request, uid: '@N@' } }).split('@N@');
  return () => ({ uid: String(++serial), body: parts.join(serial) });
}

/** No two of these have the same template, or the same sidecars. */
export function varyingWorkload(review = recordedReview()) {
  const { metadata, spec } = review.request.object.spec.template;
  metadata.annotations = { ...metadata.annotations, 'checksum/config': '@N@' };
  for (const container of spec.containers) container.env.push({ name: 'REVISION', value: '@N@' });
  return varying(review);
}

export function post(url, agent, body) {
  return new Promise((resolve, reject) => {
    const sent = request(url, { method: 'POST', agent, headers: { 'content-type': 'application/json' } }, (reply) => {
      let text = '';
      reply.on('data', (chunk) => (text += chunk));
      reply.on('end', () => resolve({ status: reply.statusCode, text }));
    });
    sent.on('error', reject).end(body);
  });
}

/** Sends reviews over kept-alive connections. Throws unless each is allowed with no patch and no warning. */
export async function sendReviews({ url, ca }, { count, connections, next }) {
  // Kept from one batch to the next, so that handshakes are no part of any figure.
  if (!agents.has(url)) agents.set(url, new Agent({ keepAlive: true, ca }));
  const agent = agents.get(url);
  let left = count;
  const work = async () => {
    while (left-- > 0) {
      const { uid, body } = next();
      const { status, text } = await post(url, agent, body);
      const response = status === 200 ? JSON.parse(text).response : undefined;
      if (response?.uid !== uid || !response.allowed || response.patch || response.warnings?.length) {
        throw new Error(`${url} answered ${status} ${text}`);
      }
    }
  };
  await Promise.all(Array.from({ length: connections }, work));
}
