/* What the files of the RDMA drivers count. Widths are those of the kernel's core/sysfs.c and of
 * each driver; the first row that matches stands. */
#include "counters/infiniband_facts.h"

#define WORDS "4-byte words"

const struct file_facts port_facts[] = {
    {"port_xmit_data*", WORDS, "Data sent", .bits = WIDTH_VARIES},
    {"port_rcv_data*", WORDS, "Data received", .bits = WIDTH_VARIES},
    {"port_xmit_packets*", "packets", "Packets sent", .bits = WIDTH_VARIES},
    {"port_rcv_packets*", "packets", "Packets received", .bits = WIDTH_VARIES},
    {"*unicast_xmit_packets", "packets", "Unicast packets sent", .gauge = false},
    {"*unicast_rcv_packets", "packets", "Unicast packets received", .gauge = false},
    {"*multicast_xmit_packets", "packets", "Multicast packets sent", .gauge = false},
    {"*multicast_rcv_packets", "packets", "Multicast packets received", .gauge = false},
    {"port_xmit_wait", "ticks", "Time in which data was ready and none could be sent", .bits = 32},
    {"symbol_error", "errors", "Coding errors on the link's lanes", .bits = 16},
    {"port_rcv_errors", "packets", "Packets that arrived damaged", .bits = 16},
    {"port_rcv_remote_physical_errors", "packets", "Packets marked as bad upstream", .bits = 16},
    {"port_rcv_switch_relay_errors", "packets", "Packets that could not be relayed", .bits = 16},
    {"port_xmit_discards", "packets", "Packets dropped at a down or congested port", .bits = 16},
    {"VL15_dropped", "packets", "Management packets dropped for lack of buffers", .bits = 16},
    {"link_error_recovery", "recoveries", "Times that the link retrained and recovered", .bits = 8},
    {"link_downed", "failures", "Times that the link went down", .bits = 8},
    {"port_xmit_constraint_errors", "packets", "Outgoing packets that a filter barred", .bits = 8},
    {"port_rcv_constraint_errors", "packets", "Incoming packets that a filter barred", .bits = 8},
    {"local_link_integrity_errors", "errors", "Times that physical errors piled up", .bits = 4},
    {"excessive_buffer_overrun_errors", "errors", "Runs of receive buffer overruns", .bits = 4},
    {"*", "count", "A counter of the port", .gauge = false},
};

/* The Q counters of mlx5, which have 32 bits and wrap. Other drivers use some of the names. */
const struct file_facts queue_facts[] = {
    {"rx_write_requests", "requests", "RDMA writes received", .gauge = false},
    {"rx_read_requests", "requests", "RDMA reads received", .gauge = false},
    {"rx_atomic_requests", "requests", "Atomic requests received", .gauge = false},
    {"rx_dct_connect", "requests", "Connection requests received by DC targets", .gauge = false},
    {"out_of_buffer", "packets", "Packets dropped because no receive was posted", .gauge = false},
    {"out_of_sequence", "packets", "Packets that arrived out of order", .gauge = false},
    {"duplicate_request", "requests", "Requests that arrived twice", .gauge = false},
    {"rnr_nak_retry_err", "errors", "Receiver-not-ready answers received", .gauge = false},
    {"packet_seq_err", "errors", "Sequence-error answers received", .gauge = false},
    {"implied_nak_seq_err", "errors", "Responses that skipped a sequence number", .gauge = false},
    {"local_ack_timeout_err", "errors", "Acknowledgements that came too late", .gauge = false},
    {"req_*", "errors", "Errors of the kind named, seen as the requester", .gauge = false},
    {"resp_*", "errors", "Errors of the kind named, seen as the responder", .gauge = false},
    {"roce_*", "count", "RoCE retransmission and restart events of the kind named", .gauge = false},
    {"vport_*", "count", "A queue counter of the function that this port represents",
     .gauge = false},
    {"*", NULL, NULL, .gauge = false},
};

const struct file_facts driver_facts[] = {
    {"lifespan", "ms", "How long the kernel caches this folder's values", .gauge = true},

    /* mlx5 */
    {"np_ecn_marked_roce_packets", "packets", "Packets received with a congestion mark",
     .gauge = false},
    {"[nr]p_cnp_*", "packets", "Congestion notifications", .gauge = false},

    /* mlx4 */
    {"[rs]q_num_*", "errors", "Queue errors of the kind named", .bits = 32},
    {"num_cqovf", "errors", "Completion queue overflows", .bits = 32},

    /* hfi1 */
    {"*,32", "count", "A 32-bit counter of the driver", .bits = 32},
    {"DRIVER_CtxtsOpen", "contexts", "Contexts that are open now", .gauge = true},
    {"TxWords", WORDS, "Data sent", .gauge = false},
    {"RxWords", WORDS, "Data received", .gauge = false},
    {"*Flit*", "flits", "Flits, of 8 bytes of data each", .gauge = false},

    /* bnxt_re */
    {"active_*", "objects", "Objects of the kind named that exist now", .gauge = true},
    {"watermark_*", "objects", "The most objects of the kind named at one time", .gauge = true},
    {"db_fifo_register", "value", "A raw register of the doorbell queue", .gauge = true},

    /* rxe */
    {"rdma_sends", "messages", "Send operations completed", .gauge = false},
    {"rdma_recvs", "messages", "Receive operations completed", .gauge = false},
    {"sent_pkts", "packets", "Packets sent", .gauge = false},
    {"rcvd_pkts", "packets", "Packets received", .gauge = false},

    /* efa, irdma, and names that others follow */
    {"tx_bytes", "bytes", "Bytes sent", .gauge = false},
    {"rx_bytes", "bytes", "Bytes received", .gauge = false},
    {"*_bytes", "bytes", "Bytes of the kind named", .gauge = false},
    {"*Octets", "bytes", "Bytes of the kind named", .gauge = false},
    {"*[Pp]kt*", "packets", "Packets of the kind named", .gauge = false},
    {"*_packets", "packets", "Packets of the kind named", .gauge = false},
    {"*_wrs", "requests", "Work requests of the kind named", .gauge = false},
    {"*[Ee]rr*", "errors", "Errors of the kind named", .gauge = false},
    {"*", "count", "A counter of the driver", .gauge = false},
};
