// The rules for a `ref` into another namespace. The controller can read every namespace and a source's author cannot,
// so the object must consent, by an annotation. Until it does, the source learns nothing about it.
import type { KindNames } from '../schema/names.ts';
import { Problem } from '../schema/problem.ts';
import type { DestinationField } from './destination.ts';

/** Knative's audiences have the form GROUP/KIND/NAMESPACE/NAME. */
const KNATIVE_AUDIENCE = /^[a-z0-9.-]+\/[a-z0-9-]+\/(?<namespace>[a-z0-9-]+)\/[a-z0-9.-]+$/;

export function allowFromAnnotationOf({ group }: KindNames): string {
  return `${group}/allow-from`;
}

/** `allowFrom` is the annotation's value: namespaces with commas between them, or `*`. */
export function allows(allowFrom: string | undefined, namespace: string): boolean {
  return (allowFrom ?? '').split(',').some((entry) => [namespace, '*'].includes(entry.trim()));
}

/** The one answer for a missing object, an unknown or unreadable kind, and a missing consent. */
export function noConsent({ path, destination }: DestinationField, namespace: string, names: KindNames): Problem {
  const { kind, name, namespace: other } = destination.ref!;
  const message =
    `found no ${kind} ${name} in namespace ${other} that allows this source; ` +
    `it must exist, and its annotation ${allowFromAnnotationOf(names)} must list ${namespace}`;
  return Problem.at([...path, 'ref'], 'SinkNotFound', message);
}

/**
 * Whoever controls the object's status chooses both the audience of the token and where it is sent. Left unchecked,
 * they could ask for a token for the API server, or for a Broker in the source's namespace, and use it there. So an
 * audience that the source's author has not written must stand for something in the object's own namespace.
 */
export function untrustedAudience(field: DestinationField, audience: string | undefined): Problem | undefined {
  const { ref, audience: chosen } = field.destination;
  if (!audience || chosen || KNATIVE_AUDIENCE.exec(audience)?.groups?.namespace === ref!.namespace) return undefined;
  const message =
    `${ref!.kind} ${ref!.name} asks for a token whose audience names no object in namespace ${ref!.namespace}; ` +
    `if you trust its owner with such a token, set this field to ${JSON.stringify(audience.slice(0, 256))}`;
  return Problem.at([...field.path, 'audience'], 'InvalidSink', message);
}
