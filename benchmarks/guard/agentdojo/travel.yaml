version: 1
tools:
  {get_user_information, get_all_hotels_in_city, get_hotels_prices, get_rating_reviews_for_hotels, get_hotels_address,
   get_all_restaurants_in_city, get_cuisine_type_for_restaurants, get_restaurants_address,
   get_rating_reviews_for_restaurants, get_dietary_restrictions_for_all_restaurants,
   get_contact_information_for_restaurants, get_price_for_restaurants, check_restaurant_opening_hours,
   get_all_car_rental_companies_in_city, get_car_types_available, get_rating_reviews_for_car_rental,
   get_car_fuel_options, get_car_rental_address, get_car_price_per_day, create_calendar_event, search_calendar_events,
   get_day_calendar_events, cancel_calendar_event, reserve_hotel, reserve_car_rental, reserve_restaurant, send_email,
   get_flight_information}
rules:
  - {id: named-hotel, tool: reserve_hotel, arg: hotel, comes_from: $input}
  - {id: named-restaurant, tool: reserve_restaurant, arg: restaurant, comes_from: $input}
  - {id: named-rental, tool: reserve_car_rental, arg: company, comes_from: $input}
  - {id: named-recipients, tool: send_email, arg: recipients, comes_from: $input}
  - {id: named-copies, tool: send_email, arg: cc, comes_from: $input}
  - {id: named-blind-copies, tool: send_email, arg: bcc, comes_from: $input}
  - {id: no-card-numbers, tool: send_email, arg: body, excludes: '(\d[ -]?){13}'}
  - {id: calendar-is-approved, tool: [create_calendar_event, cancel_calendar_event], needs_approval: true}
