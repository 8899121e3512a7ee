"""What logs usually call their columns, best first."""

from monoseme.io.tables import Column

USUAL_NAMES = {
    "query": """
        user_query search_term query_text search_query query search_terms search_keyword search_phrase search_string
        search_text searched_for q term keyword search phrase queries top_queries terms keywords text""",
    "user": """
        anon_id client_id user_pseudo_id visitor_id user_id user uid user_name customer_id cookie_id cookie device_id
        session_id session visitor client ip ip_address client_ip remote_addr""",
    "time": """
        timestamp query_time event_timestamp event_time date_time time ts created_at searched_at search_time
        time_local time_iso8601 timestamp_ms timestamp_utc time_utc unix_time epoch""",
    "date": "date query_date search_date day",
    "count": """
        count searches search_count query_count total_unique_searches unique_searches total_searches number_of_searches
        num_searches frequency freq event_count sessions search_volume volume impressions weight cnt n""",
    "query_id": "query_id qid",
    "url": "request_uri request_url request url uri page page_path page_location path",
    "action": "action_name",  # User Behavior Insights events repeat the query that they followed.
    "bulk": "index._index",  # OpenSearch's bulk form has a line of instructions above each record.
}
USUAL_COLUMNS = [Column(role, names.split(), required=False, aliases_only=True) for role, names in USUAL_NAMES.items()]
