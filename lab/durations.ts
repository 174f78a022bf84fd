/**
 * How long each operation takes in slow mode, in seconds. AWS guarantees no durations: these are round figures from its
 * guides and from users' logs.
 */
export const AWS_DURATION_SECONDS = {
  clusterCreation: 10 * 60,
  clusterUpgrade: 10 * 60,
  clusterUpdate: 5 * 60,
  clusterDeletion: 10 * 60,
  addonChange: 60,
  profileChange: 2 * 60,
  groupCreation: 2 * 60,
  groupDeletion: 5 * 60,
  /** The time for each node of a rolling update, or for each batch of `maxUnavailable` nodes. */
  nodeReplacement: 5 * 60,
  autoModeLaunch: 60,
  /** How long EKS waits for a group's nodes to join, and for one of them to drain. */
  groupTimeout: 15 * 60,
};
