// The rules that keep a `ref` from lending out the controller's rights. The controller can read every namespace and a
// source's author cannot, so an object in another namespace must consent, by an annotation. Until it does, the source
// learns nothing about it. And no object, in any namespace, may ask for whatever token it likes.
import type { ObjectRef } from '../kube/referents.ts';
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
 * they could ask for a token for the API server, or for a Broker in a namespace that is not theirs, and use it there.
 * So an audience that the source's author has not written must stand for something in the object's own namespace.
 */
export function untrustedAudience(
  { path, destination }: DestinationField,
  { kind, name, namespace }: ObjectRef,
  audience: string | undefined,
): Problem | undefined {
  if (!audience || destination.audience || KNATIVE_AUDIENCE.exec(audience)?.groups?.namespace === namespace)
    return undefined;
  const message =
    `${kind} ${name} asks for a token whose audience names no object in namespace ${namespace}; ` +
    `if you trust its owner with such a token, set this field to ${JSON.stringify(audience.slice(0, 256))}`;
  return Problem.at([...path, 'audience'], 'InvalidSink', message);
}
