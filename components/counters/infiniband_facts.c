/* What the files of the RDMA drivers count. Widths are those of the kernel's core/sysfs.c and of
 * each driver; the first row that matches stands. */
#include "counters/infiniband_facts.h"

#define WORDS "4-byte words"

const struct fact port_facts[] = {
    {"port_xmit_data*", WORDS, "Data sent", WIDTH_VARIES, false},
    {"port_rcv_data*", WORDS, "Data received", WIDTH_VARIES, false},
    {"port_xmit_packets*", "packets", "Packets sent", WIDTH_VARIES, false},
    {"port_rcv_packets*", "packets", "Packets received", WIDTH_VARIES, false},
    {"*unicast_xmit_packets", "packets", "Unicast packets sent", 0, false},
    {"*unicast_rcv_packets", "packets", "Unicast packets received", 0, false},
    {"*multicast_xmit_packets", "packets", "Multicast packets sent", 0, false},
    {"*multicast_rcv_packets", "packets", "Multicast packets received", 0, false},
    {"port_xmit_wait", "ticks", "Time in which data was ready and none could be sent", 32, false},
    {"symbol_error", "errors", "Coding errors on the link's lanes", 16, false},
    {"port_rcv_errors", "packets", "Packets that arrived damaged", 16, false},
    {"port_rcv_remote_physical_errors", "packets", "Packets marked as bad upstream", 16, false},
    {"port_rcv_switch_relay_errors", "packets", "Packets that could not be relayed", 16, false},
    {"port_xmit_discards", "packets", "Packets dropped at a down or congested port", 16, false},
    {"VL15_dropped", "packets", "Management packets dropped for lack of buffers", 16, false},
    {"link_error_recovery", "recoveries", "Times that the link retrained and recovered", 8, false},
    {"link_downed", "failures", "Times that the link went down", 8, false},
    {"port_xmit_constraint_errors", "packets", "Outgoing packets that a filter barred", 8, false},
    {"port_rcv_constraint_errors", "packets", "Incoming packets that a filter barred", 8, false},
    {"local_link_integrity_errors", "errors", "Times that physical errors piled up", 4, false},
    {"excessive_buffer_overrun_errors", "errors", "Runs of receive buffer overruns", 4, false},
    {"*", "count", "A counter of the port", 0, false},
};

/* The Q counters of mlx5, which have 32 bits and wrap. Other drivers use some of the names. */
const struct fact queue_facts[] = {
    {"rx_write_requests", "requests", "RDMA writes received", 0, false},
    {"rx_read_requests", "requests", "RDMA reads received", 0, false},
    {"rx_atomic_requests", "requests", "Atomic requests received", 0, false},
    {"rx_dct_connect", "requests", "Connection requests received by DC targets", 0, false},
    {"out_of_buffer", "packets", "Packets dropped because no receive was posted", 0, false},
    {"out_of_sequence", "packets", "Packets that arrived out of order", 0, false},
    {"duplicate_request", "requests", "Requests that arrived twice", 0, false},
    {"rnr_nak_retry_err", "errors", "Receiver-not-ready answers received", 0, false},
    {"packet_seq_err", "errors", "Sequence-error answers received", 0, false},
    {"implied_nak_seq_err", "errors", "Responses that skipped a sequence number", 0, false},
    {"local_ack_timeout_err", "errors", "Acknowledgements that came too late", 0, false},
    {"req_*", "errors", "Errors of the kind named, seen as the requester", 0, false},
    {"resp_*", "errors", "Errors of the kind named, seen as the responder", 0, false},
    {"roce_*", "count", "RoCE retransmission and restart events of the kind named", 0, false},
    {"vport_*", "count", "A queue counter of the function that this port represents", 0, false},
    {"*", NULL, NULL, 0, false},
};

const struct fact driver_facts[] = {
    {"lifespan", "ms", "How long the kernel caches this folder's values", 0, true},

    /* mlx5 */
    {"np_ecn_marked_roce_packets", "packets", "Packets received with a congestion mark", 0, false},
    {"[nr]p_cnp_*", "packets", "Congestion notifications", 0, false},

    /* mlx4 */
    {"[rs]q_num_*", "errors", "Queue errors of the kind named", 32, false},
    {"num_cqovf", "errors", "Completion queue overflows", 32, false},

    /* hfi1 */
    {"*,32", "count", "A 32-bit counter of the driver", 32, false},
    {"DRIVER_CtxtsOpen", "contexts", "Contexts that are open now", 0, true},
    {"TxWords", WORDS, "Data sent", 0, false},
    {"RxWords", WORDS, "Data received", 0, false},
    {"*Flit*", "flits", "Flits, of 8 bytes of data each", 0, false},

    /* bnxt_re */
    {"active_*", "objects", "Objects of the kind named that exist now", 0, true},
    {"watermark_*", "objects", "The most objects of the kind named at one time", 0, true},
    {"db_fifo_register", "value", "A raw register of the doorbell queue", 0, true},

    /* rxe */
    {"rdma_sends", "messages", "Send operations completed", 0, false},
    {"rdma_recvs", "messages", "Receive operations completed", 0, false},
    {"sent_pkts", "packets", "Packets sent", 0, false},
    {"rcvd_pkts", "packets", "Packets received", 0, false},

    /* efa, irdma, and names that others follow */
    {"tx_bytes", "bytes", "Bytes sent", 0, false},
    {"rx_bytes", "bytes", "Bytes received", 0, false},
    {"*_bytes", "bytes", "Bytes of the kind named", 0, false},
    {"*Octets", "bytes", "Bytes of the kind named", 0, false},
    {"*[Pp]kt*", "packets", "Packets of the kind named", 0, false},
    {"*_packets", "packets", "Packets of the kind named", 0, false},
    {"*_wrs", "requests", "Work requests of the kind named", 0, false},
    {"*[Ee]rr*", "errors", "Errors of the kind named", 0, false},
    {"*", "count", "A counter of the driver", 0, false},
};
