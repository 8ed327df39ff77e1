import type { IncomingHttpHeaders } from 'node:http';
import { request, type RequestOptions } from 'node:https';
import type { TLSSocket } from 'node:tls';
import type { KeyPair } from '../../src/tls/certificate.ts';
import { issueAuthority, issueLeaf } from '../../src/tls/issue.ts';

export const DAY_MS = 86_400_000;

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
  /** The server's certificate, as PEM. */
  certificate: string | undefined;
}

/** One request, on a connection of its own unless an agent is given. With a body it is a POST of JSON. */
export function ask({ body, ...options }: RequestOptions & { body?: string | Buffer }): Promise<Answer> {
  const post = body === undefined ? {} : { method: 'POST', headers: { 'content-type': 'application/json' } };
  return new Promise((resolve, reject) => {
    const sent = request({ host: '127.0.0.1', agent: false, ...post, ...options }, (response) => {
      const certificate = (response.socket as TLSSocket).getPeerX509Certificate()?.toString();
      let text = '';
      response.on('data', (chunk: Buffer) => (text += chunk.toString()));
      response.on('end', () => resolve({ status: response.statusCode!, headers: response.headers, text, certificate }));
    });
    sent.on('error', reject).end(body);
  });
}

export async function makeCertificates(name = '127.0.0.1'): Promise<{ authority: KeyPair; leaf: KeyPair }> {
  const authority = await issueAuthority(DAY_MS, Date.now());
  return { authority, leaf: await issueLeaf(authority, [name], DAY_MS, Date.now()) };
}

/** A self-signed client certificate, which is therefore also its own authority. */
export async function makeClientCertificate(commonName: string): Promise<KeyPair> {
  const { default: forge } = await import('node-forge');
  const { cert, key } = await issueAuthority(DAY_MS, Date.now());
  const certificate = forge.pki.certificateFromPem(cert);
  const subject = [{ name: 'commonName', value: commonName }];
  certificate.setSubject(subject);
  certificate.setIssuer(subject);
  certificate.setExtensions([{ name: 'extKeyUsage', clientAuth: true }]);
  certificate.sign(forge.pki.privateKeyFromPem(key), forge.md.sha256.create());
  return { cert: forge.pki.certificateToPem(certificate), key };
}

export function reviewOf(
  object: { apiVersion?: string; kind?: string; metadata?: object },
  request: object = {},
): string {
  const group = object.apiVersion?.includes('/') ? object.apiVersion.split('/')[0] : '';
  return JSON.stringify({
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    request: {
      uid: 'a-uid',
      kind: { group, kind: object.kind },
      operation: 'CREATE',
      namespace: 'argocd',
      object,
      ...request,
    },
  });
}
