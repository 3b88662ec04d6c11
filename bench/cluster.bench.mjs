// Argo CD's side: from a push to a running task, and a whole fleet.
import { inLab } from './cluster/lab.mjs';

inLab('bench/cluster/in-lab.mjs');
