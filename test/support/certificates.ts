// Self-signed certificates for loopback sinks. Each is its own authority.
import { execFileSync } from 'node:child_process';

export function selfSigned(name: string, subjectAltName = 'IP:127.0.0.1') {
  const args = ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-days', '2', '-keyout', '-', '-subj', `/CN=${name}`];
  const pem = execFileSync('openssl', [...args, '-addext', `subjectAltName=${subjectAltName}`], {
    stdio: 'pipe',
  }).toString();
  const split = pem.indexOf('-----BEGIN CERTIFICATE-----');
  return { key: pem.slice(0, split), cert: pem.slice(split) };
}
