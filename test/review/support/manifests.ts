import { readManifests } from '../../../src/manifests/manifest.js';

export const fileOf = (path, content) => ({ path, place: path, regular: true, bytes: Buffer.from(content) });

export const manifestsOf = (...objects) =>
  readManifests([fileOf('all.yaml', objects.map((object) => JSON.stringify(object)).join('\n---\n'))]);

export const pod = (namespace, name, labels = {}, ports = []) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { namespace, name, labels },
  spec: { containers: [{ name: 'main', image: 'lab.test/busybox:1', ports }] },
});

export const policy = (namespace, name, spec) => ({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'NetworkPolicy',
  metadata: { namespace, name },
  spec,
});
